import { existsSync, rmSync } from "node:fs";
import { basename } from "node:path";
import { withOverrides } from "../config/setting.js";
import type { Budgets } from "../config/settings.js";
import { BUDGET_SETTINGS } from "../config/settings.js";
import { checkFlags } from "../config/validate.js";
import { compare, runsOf, totalOf } from "../features/baseline/compare.js";
import { baselineFiles, baselinePath, readBaseline, writeBaseline } from "../features/baseline/files.js";
import { findOwnRuns } from "../features/baseline/own-runs.js";
import { takeSnapshot } from "../features/baseline/snapshot.js";
import type { Abortable } from "../model/abort.js";
import type { Baseline, Diff } from "../model/baseline/baseline.js";
import { AgentProfError } from "../model/errors.js";
import { plural } from "../model/format.js";
import type { Usd } from "../model/report/report.js";
import { checkFilter, type Filter, pickFilter } from "../queries/filter.js";
import type { Store } from "../sinks/store/store.js";
import { everyAnalyzer } from "../stages/analyze/config.js";
import { withFreshStore } from "./refresh/fresh-store.js";
import type { Workspace } from "./workspace/workspace.js";

export interface ListedBaseline extends Pick<Baseline, "name" | "saved_at" | "filter"> {
  path: string;
  runs: number;
  workflows: number;
  cost_usd: Usd;
}

export interface SaveBaselineOptions extends Filter, Abortable {
  /** Replace the file even if it is not a baseline that can be read. */
  force?: boolean;
}

export interface DiffOptions extends Filter, Abortable {
  /** Default for both: as under `budgets` in the config. */
  minRuns?: number | string;
  includeAssumed?: boolean;
}

const CURRENT = "current";
const nameOf = (path: string): string => basename(path).replace(/\.json$/i, "");

function listed(path: string, { saved_at, filter, workflows }: Baseline): ListedBaseline {
  const cost_usd = String(totalOf(workflows, "cost").total);
  return { name: nameOf(path), path, saved_at, filter, runs: runsOf(workflows), workflows: workflows.length, cost_usd };
}

/** Both sides of a comparison must have looked for the same things, so every analyzer runs as it is configured. */
export function withComparableStore<T>(
  workspace: Workspace,
  { signal }: Abortable,
  work: (store: Store) => Promise<T>,
): Promise<T> {
  return withFreshStore(workspace, { signal, requests: everyAnalyzer() }, work);
}

async function snapshot(workspace: Workspace, name: string, filter: Filter, options: Abortable): Promise<Baseline> {
  checkFilter(filter);
  return withComparableStore(workspace, options, (store) => takeSnapshot(store, workspace.config, name, filter));
}

function requireRuns(baseline: Baseline): Baseline {
  if (baseline.workflows.length > 0) return baseline;
  const filter = Object.entries(baseline.filter).map((entry) => entry.join("="));
  throw new AgentProfError("not_found", `The store has no runs${filter.length > 0 ? ` with ${filter}` : ""}.`);
}

/** `reference` is a name or a path. A baseline that is already there is replaced. */
export async function saveBaseline(
  workspace: Workspace,
  reference: string,
  options: SaveBaselineOptions = {},
): Promise<ListedBaseline> {
  const path = baselinePath(workspace, reference);
  // A mistyped path must not overwrite some other file.
  if (existsSync(path) && !options.force) readBaseline(path);
  const baseline = requireRuns(await snapshot(workspace, nameOf(path), pickFilter(options), options));
  writeBaseline(path, baseline);
  return listed(path, baseline);
}

export function listBaselines(workspace: Workspace): { baselines: ListedBaseline[]; warnings: string[] } {
  const baselines: ListedBaseline[] = [];
  const warnings: string[] = [];
  for (const path of baselineFiles(workspace)) {
    try {
      baselines.push(listed(path, readBaseline(path)));
    } catch (error) {
      if (!(error instanceof AgentProfError)) throw error;
      warnings.push(error.message);
    }
  }
  return { baselines, warnings };
}

export function deleteBaseline(workspace: Workspace, reference: string): ListedBaseline {
  const path = baselinePath(workspace, reference);
  const baseline = readBaseline(path);
  rmSync(path);
  return listed(path, baseline);
}

export function loadBaseline(workspace: Workspace, reference: string): Baseline {
  const path = baselinePath(workspace, reference);
  return { ...readBaseline(path), name: nameOf(path) };
}

/** The store's runs, as they should be set against a baseline: its agent's part of them, and none of its own runs. */
export async function currentRuns(
  { config }: Workspace,
  store: Store,
  given: Filter,
  baseline: Baseline | null,
): Promise<{ current: Baseline; notes: string[] }> {
  const filter = pickFilter({ ...given, agent: given.agent ?? baseline?.filter.agent });
  const isOwn = baseline && (await findOwnRuns(store.db, baseline));
  if (baseline && isOwn) {
    const others = await takeSnapshot(store, config, CURRENT, filter, `NOT (${isOwn})`);
    const note = `The store also holds the ${plural(runsOf(baseline.workflows), "run")} of ${baseline.name}; they are left out of ${CURRENT}.`;
    if (others.workflows.length > 0) return { current: others, notes: [note] };
  }
  return { current: await takeSnapshot(store, config, CURRENT, filter), notes: [] };
}

/** The config's budgets, with options over them. */
export function budgetsWith({ config }: Workspace, options: Record<string, unknown>): Budgets {
  return withOverrides(config.budgets, checkFlags(BUDGET_SETTINGS, options));
}

const SLICE_KEYS = "since|until|environment|release|agent|source";

/** `release=1.4`, or `since=14d,until=7d`. Null for the name or path of a baseline. */
function parseSlice(reference: string): Filter | null {
  if (!/^\w+=/.test(reference)) return null;
  const terms = reference.split(/,\s*(?=\w+=)/).map((term) => new RegExp(`^(${SLICE_KEYS})=(.+)$`).exec(term));
  if (terms.every((term) => term !== null)) return Object.fromEntries(terms.map(([, key, value]) => [key, value]));
  throw new AgentProfError("usage", `A slice is KEY=VALUE,… with these keys: ${SLICE_KEYS.replaceAll("|", ", ")}.`);
}

/** Each side is a baseline's name or path, or a slice of the store. The second defaults to the store's other runs. */
export async function diffBaselines(
  workspace: Workspace,
  first: string,
  second?: string,
  options: DiffOptions = {},
): Promise<Diff> {
  const budgets = budgetsWith(workspace, { min_runs: options.minRuns, include_assumed: options.includeAssumed });
  const filter = pickFilter(options);
  if (second !== undefined && !parseSlice(first) && !parseSlice(second) && Object.keys(filter).length > 0)
    throw new AgentProfError("usage", "Filters apply to the store, and both sides are saved baselines.");
  const load = async (reference: string): Promise<Baseline> => {
    const slice = parseSlice(reference);
    if (!slice) return loadBaseline(workspace, reference);
    return requireRuns(await snapshot(workspace, reference, { ...filter, ...slice }, options));
  };
  const before = await load(first);
  const { current, notes } =
    second === undefined
      ? await withComparableStore(workspace, options, (store) => currentRuns(workspace, store, filter, before))
      : { current: await load(second), notes: [] };
  const diff = compare(before, requireRuns(current), budgets);
  return { ...diff, notes: [...notes, ...diff.notes] };
}
