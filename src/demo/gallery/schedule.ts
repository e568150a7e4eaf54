// When runs start. A job's runs come in bursts, under three minutes apart inside one and over an hour between two,
// so whether a prefix is still cached never hangs on how a lifetime is measured, and a longer one would not help.
import type { Random } from "../random.js";
import type { RunContext } from "./run.js";

const MINUTE = 60_000;
const WEEK_START = Date.UTC(2026, 10, 2);
const SLOT = 120 * MINUTE;
const LONGEST_BURST = 35 * MINUTE;
const SECOND_RELEASE_AT = Date.UTC(2026, 10, 5, 10);

/** Relative traffic, from Monday and from midnight UTC. */
const DAY_WEIGHTS = [5, 6, 6, 5, 4, 1, 1];
const SLOT_WEIGHTS = [1, 0, 1, 2, 6, 9, 7, 9, 7, 4, 2, 1];

/** The start of each slot, as many times as its weight. */
const WEIGHTED_SLOTS = DAY_WEIGHTS.flatMap((dayWeight, day) =>
  SLOT_WEIGHTS.flatMap((weight, slot) =>
    Array<number>(dayWeight * weight).fill(WEEK_START + (day * SLOT_WEIGHTS.length + slot) * SLOT),
  ),
);

export type Arrival = Omit<RunContext, "name">;

function burst(random: Random, slotStart: number, count: number): Arrival[] {
  const release = slotStart < SECOND_RELEASE_AT ? "2026.10.4" : "2026.11.1";
  const environment = random.chance(0.06) ? "staging" : "production";
  const longestGap = Math.min(2.5 * MINUTE, LONGEST_BURST / count);
  const newSession = () => ({ userId: `user-${random.int(1000, 1400)}`, sessionId: `session-${random.hex(12)}` });
  let session = newSession();
  let start = slotStart + random.int(0, 10 * MINUTE);
  return Array.from({ length: count }, () => {
    start += Math.round(longestGap * (0.2 + 0.8 * random.next()));
    if (random.chance(0.7)) session = newSession();
    return { start, release, environment, ...session };
  });
}

/** In time order. A sparse job runs at most once a slot, so it may get fewer arrivals than it asks for. */
export function arrivals(random: Random, count: number, sparse: boolean): Arrival[] {
  // Spreads the bursts of different jobs over the slot.
  const offset = random.int(0, SLOT - LONGEST_BURST);
  const slots = sparse
    ? random.shuffled(new Set(WEIGHTED_SLOTS)).slice(0, count)
    : Array.from({ length: count }, () => random.pick(WEIGHTED_SLOTS));
  const runsPerSlot = new Map<number, number>();
  for (const slot of slots.sort((a, b) => a - b)) runsPerSlot.set(slot, (runsPerSlot.get(slot) ?? 0) + 1);
  return [...runsPerSlot].flatMap(([slot, runs]) => burst(random, slot + offset, runs));
}
