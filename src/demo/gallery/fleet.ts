// A generated week of a mostly healthy fleet of agents, with each kind of waste planted and priced.
// Scripts record the runs, a simulated provider bills them in time order, and the plants are priced from those bills.
import { Random } from "../random.js";
import { billCalls } from "./billing.js";
import { converse } from "./chat.js";
import { ENGINEERING_JOBS } from "./engineering-jobs.js";
import { type Job, lookAlike, type Resemblance, type Scenario } from "./job.js";
import { OFFICE_JOBS } from "./office-jobs.js";
import { type Plant, pricePlants } from "./plants.js";
import { sum } from "./prices.js";
import { RESEARCH_JOBS } from "./research-jobs.js";
import type { Role } from "./role.js";
import { observationRows } from "./rows.js";
import { Run } from "./run.js";
import { arrivals } from "./schedule.js";
import { SUPPORT_JOBS } from "./support-jobs.js";

export { FLEET_CONTRACTS } from "./support-jobs.js";
export type { Plant };

/** Traces in which no issue of the kind may appear. */
export interface LookAlike extends Resemblance {
  traceIds: string[];
}

export interface FleetOptions {
  seed?: number;
  /** Approximate: however few are asked for, every plant and look-alike appears. */
  runs?: number;
}

export interface Fleet {
  /** Langfuse observations, rendered afresh on each pass. */
  rows: Iterable<object>;
  plants: Plant[];
  lookAlikes: LookAlike[];
}

const JOBS = [...SUPPORT_JOBS, ...ENGINEERING_JOBS, ...RESEARCH_JOBS, ...OFFICE_JOBS];
const DEFAULT_RUNS = sum(JOBS, (job) => job.routineRuns + sum(job.scenarios, (scenario) => scenario.runs));

/** These call every everyday tool, and give an agent enough calls for its unused tools to be told. */
const THOROUGH_RUNS = 7;
const THOROUGH: Scenario = { runs: 0, script: (chat) => chat.routine(1) };
const ROUTINE: Scenario = { runs: 0, script: (chat) => chat.routine() };
const COLD_START = lookAlike("cache_miss", "the first call finds the cache empty", 1, ROUTINE.script);

/** One scenario for each of the job's runs, in time order. */
function castRuns(random: Random, job: Job, scale: number): Scenario[] {
  const repeat = (scenario: Scenario, times: number): Scenario[] =>
    Array(Math.max(1, Math.round(times))).fill(scenario);
  const cast = job.scenarios.flatMap((scenario) => repeat(scenario, scenario.runs * scale));
  if (job.routineRuns === 0) return random.shuffled(cast).slice(0, job.mostRuns);
  const routine = [...repeat(THOROUGH, THOROUGH_RUNS), ...repeat(ROUTINE, job.routineRuns * scale - THOROUGH_RUNS - 1)];
  return [job.role.cacheFault ? ROUTINE : COLD_START, ...random.shuffled([...cast, ...routine])];
}

const WORKFLOWS: Partial<Record<string, string>> = {
  coder: "fix-issue",
  docs_bot: "docs-assistant",
  invoice_auditor: "accounts-payable",
  onboarding_helper: "onboarding",
  release_manager: "release",
  researcher: "research-brief",
  review_lead: "market-review",
  sql_analyst: "ask-the-data",
  support: "customer-chat",
  triage: "ticket-intake",
};

function play(run: Run, role: Role, scenario: Scenario, wrappers = scenario.wrappers ?? []): void {
  const [outermost, ...inner] = wrappers;
  if (outermost) run.within("AGENT", outermost, () => play(run, role, scenario, inner));
  else converse(run, role, scenario.script, scenario.graph);
}

export function generateFleet({ seed = 1, runs: runCount = DEFAULT_RUNS }: FleetOptions = {}): Fleet {
  const random = new Random(seed);
  const runs: Run[] = [];
  const lookAlikes = new Map<Resemblance, LookAlike>();
  for (const job of JOBS) {
    const cast = castRuns(random, job, runCount / DEFAULT_RUNS);
    for (const [index, arrival] of arrivals(random, cast.length, job.sparse ?? false).entries()) {
      const scenario = cast[index] as Scenario;
      const run = new Run(random, { name: WORKFLOWS[job.role.agent] ?? job.role.agent, ...arrival });
      play(run, job.role, scenario);
      runs.push(run);
      const { resembles } = scenario;
      if (!resembles) continue;
      if (!lookAlikes.has(resembles)) lookAlikes.set(resembles, { ...resembles, traceIds: [] });
      lookAlikes.get(resembles)?.traceIds.push(run.traceId);
    }
  }
  runs.sort((a, b) => a.context.start - b.context.start);
  const billOf = billCalls(runs.flatMap((run) => run.modelCalls));
  return {
    rows: { [Symbol.iterator]: () => observationRows(runs, billOf) },
    plants: pricePlants(runs, billOf),
    lookAlikes: [...lookAlikes.values()],
  };
}
