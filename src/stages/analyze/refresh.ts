import { NORMALIZED_TABLES } from "../../sinks/store/derived-tables.js";
import { literal } from "../../sinks/store/sql.js";
import type { Access, Store } from "../../sinks/store/store.js";
import { type AnalyzerSettings, type Overrides, withOverrides } from "../../workspace/config.js";
import type { Workspace } from "../../workspace/workspace.js";
import { clearDerived } from "../normalize/clear.js";
import { pickUpRecordings } from "../recordings/pick-up.js";
import type { AnalyzerKey, AnyAnalyzer } from "./analyzer.js";
import { resolveClaims } from "./claims.js";
import { ANALYZERS, selected } from "./registry.js";
import { runAcrossTraces, runTracePass } from "./runner.js";

/** Raise this when the same imported rows would give different derived ones, so that stores rebuild them. */
const ANALYSIS_VERSION = 1;

/** Analyzers to keep up to date, each with the options that it was given over the config. */
export type Requests = Overrides<AnalyzerSettings>;

/** What the derived tables were last built from. */
interface Derived {
  basis: string;
  analyzers: Partial<AnalyzerSettings>;
  ignored: string[];
}

const same = (a: unknown, b: unknown): boolean => JSON.stringify(a) === JSON.stringify(b);

/**
 * Opens the store with its derived tables up to date, so that a forgotten step cannot give a stale answer. It reruns
 * the analyzers already run, with the options that they were given, and `requests` besides; `fallback` names
 * more, to be run only if they have not been. The store is opened for
 * writing only if there is something to do.
 */
export async function freshStore(
  workspace: Workspace,
  access: Access = "read",
  requests: Requests = {},
  fallback: Requests = {},
): Promise<Store> {
  await pickUpRecordings(workspace);
  let store = await workspace.store(access);
  let plan = await makePlan(workspace, store, requests, fallback);
  if (plan.isFresh) return store;
  if (store.access === "read") {
    store = await workspace.store("write");
    plan = await makePlan(workspace, store, requests, fallback);
  }
  await store.db.transaction(() => carryOut(workspace, store, plan));
  return store;
}

async function makePlan(workspace: Workspace, store: Store, requests: Requests, fallback: Requests) {
  const { config } = workspace;
  const requestedBefore = (await store.getState<Requests>("requests")) ?? {};
  const requested = { ...requestedBefore, ...fallback, ...requestedBefore, ...requests };
  const analyzers: Partial<Record<AnalyzerKey, unknown>> = {};
  for (const { key, resolve } of ANALYZERS) {
    const settings = requested[key] && withOverrides(config.analyzers[key], requested[key]);
    if (settings?.enabled) analyzers[key] = resolve?.(settings, workspace) ?? settings;
  }
  const wanted: Derived = {
    basis: JSON.stringify([ANALYSIS_VERSION, config.pricing]),
    analyzers: analyzers as Partial<AnalyzerSettings>,
    ignored: config.analyzers.ignore_fixes,
  };
  const built = await store.getState<Derived>("derived");
  const { pending } = await store.db.one<{ pending: number }>(
    "SELECT count(*) AS pending FROM imports WHERE complete AND NOT derived",
  );
  const changed = ANALYZERS.filter(({ key }) => !same(built?.analyzers[key], analyzers[key]));
  const hasNewData = pending > 0;
  return {
    requested,
    wanted,
    changed,
    hasNewData,
    rebuild: built?.basis !== wanted.basis || (hasNewData && changed.length > 0),
    isFresh: !hasNewData && same(built, wanted) && same(requested, requestedBefore),
  };
}

async function carryOut(workspace: Workspace, store: Store, plan: Awaited<ReturnType<typeof makePlan>>): Promise<void> {
  const { db } = store;
  const { analyzers, ignored } = plan.wanted;
  const running = selected(analyzers).map(([analyzer]) => analyzer);
  if (plan.rebuild) {
    await clearDerived(store);
    await runTracePass(workspace, store, { scope: "true", normalize: true, analyzers });
    await runAcrossTraces(workspace, store, analyzers);
  } else if (plan.hasNewData) {
    const scope = "trace_id IN (FROM touched)";
    const isNew = "import_id IN (SELECT import_id FROM imports WHERE complete AND NOT derived)";
    await db.run(`
      CREATE OR REPLACE TEMP TABLE touched AS
      SELECT trace_id FROM imported_spans WHERE ${isNew} UNION SELECT trace_id FROM imported_traces WHERE ${isNew};
      ${NORMALIZED_TABLES.map(({ name }) => `DELETE FROM ${name} WHERE ${scope};`).join("")}
      ${running.map((analyzer) => deleteResults(analyzer, scope)).join("")}`);
    await runTracePass(workspace, store, { scope, normalize: true, analyzers });
    await runAcrossTraces(workspace, store, analyzers);
  } else if (plan.changed.length > 0) {
    await rerun(workspace, store, plan.changed, analyzers);
  }
  await resolveClaims(db, ignored);
  await db.run("UPDATE imports SET derived = true WHERE complete AND NOT derived");
  await store.setState("requests", plan.requested);
  await store.setState("derived", plan.wanted);
}

/** Replaces the findings of some analyzers. One with no settings is left with none. */
export async function rerun(
  workspace: Workspace,
  store: Store,
  which: readonly AnyAnalyzer[],
  settings: Partial<AnalyzerSettings>,
): Promise<void> {
  const analyzers = Object.fromEntries(which.map(({ key }) => [key, settings[key]]));
  await store.db.run(which.map((analyzer) => deleteResults(analyzer, "true")).join(""));
  await runTracePass(workspace, store, { scope: "true", normalize: false, analyzers });
  await runAcrossTraces(workspace, store, analyzers);
}

/** The settings of the analyzers whose findings are in the store. */
export async function analyzersRun(store: Store): Promise<Partial<AnalyzerSettings>> {
  return (await store.getState<Derived>("derived"))?.analyzers ?? {};
}

/** New data in one trace can change a finding across traces in any other, so those are all made again. */
function deleteResults({ key, kind, tables = [], acrossTraces }: AnyAnalyzer, scope: string): string {
  const among = acrossTraces ? "true" : scope;
  return `
    DELETE FROM findings WHERE analyzer = ${literal(key)} AND ${among};
    DELETE FROM finding_claims WHERE kind = ${literal(kind)} AND ${among};
    ${tables.map(({ name }) => `DELETE FROM ${name} WHERE ${scope};`).join("")}`;
}
