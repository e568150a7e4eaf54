import { getOrAdd } from "../../model/memo.js";
import type { Stack } from "../../model/report/stack.js";

// The format is that of src/lib/file-format-spec.ts in https://github.com/jlfwong/speedscope.

const SCHEMA = "https://www.speedscope.app/file-format-schema.json";

export interface SpeedscopeProfile {
  type: "sampled";
  name: string;
  unit: "none" | "microseconds";
  startValue: number;
  endValue: number;
  /** Stacks, outermost first, as positions in `shared.frames`. */
  samples: number[][];
  weights: number[];
}

export interface SpeedscopeFile {
  $schema: typeof SCHEMA;
  name: string;
  exporter: string;
  activeProfileIndex: number;
  shared: { frames: { name: string }[] };
  profiles: SpeedscopeProfile[];
}

/** The format has no unit for money, and a fraction of a cent in dollars would be shown as zero. */
const PARTS_PER_MICRODOLLAR = 1e6;

const MEASURES: readonly (Pick<SpeedscopeProfile, "name" | "unit"> & { weigh: (stack: Stack) => number })[] = [
  { name: "Cost (millionths of a dollar)", unit: "none", weigh: ({ cost }) => Number(cost) / PARTS_PER_MICRODOLLAR },
  { name: "Waste (millionths of a dollar)", unit: "none", weigh: ({ waste }) => Number(waste) / PARTS_PER_MICRODOLLAR },
  { name: "Tokens", unit: "none", weigh: ({ tokens }) => tokens },
  { name: "Time", unit: "microseconds", weigh: ({ micros }) => micros ?? 0 },
];

/** One profile for each measure. The viewer opens on the first that has any weight. */
export function toSpeedscope(name: string, stacks: readonly Stack[]): SpeedscopeFile {
  const frames: { name: string }[] = [];
  const positions = new Map<string, number>();
  // A workflow and its agent often share a name, and as one frame they would look like recursion.
  const frameOf = (frame: string, depth: number): number =>
    getOrAdd(positions, `${depth} ${frame}`, () => frames.push({ name: frame }) - 1);
  const profiles = MEASURES.map(({ weigh, ...labels }): SpeedscopeProfile => {
    const weighed = stacks.filter((stack) => weigh(stack) > 0);
    const weights = weighed.map(weigh);
    return {
      type: "sampled",
      ...labels,
      startValue: 0,
      endValue: weights.reduce((sum, weight) => sum + weight, 0),
      samples: weighed.map(({ path }) => path.map(frameOf)),
      weights,
    };
  });
  const firstWithWeight = profiles.findIndex(({ endValue }) => endValue > 0);
  return {
    $schema: SCHEMA,
    name,
    exporter: "agentprof",
    activeProfileIndex: Math.max(0, firstWithWeight),
    shared: { frames },
    profiles,
  };
}
