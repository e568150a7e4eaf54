import { isDeepStrictEqual } from "node:util";
import { resolveClaims } from "../../sinks/store/derived/claims.js";
import type { DerivedState } from "../../sinks/store/derived/derived.js";
import {
  analyzersRun,
  clearDerived,
  createAnalyzerTables,
  deleteResults,
  hasNewImports,
  markDerived,
  readDerivedState,
  withTouchedTraces,
} from "../../sinks/store/derived/derived.js";
import type { Store } from "../../sinks/store/store.js";
import type { AnyAnalyzer } from "../../stages/analyze/analyzer.js";
import type { AnalyzerRequests } from "../../stages/analyze/config.js";
import { resolveRequests } from "../../stages/analyze/config.js";
import { ANALYZERS } from "../../stages/analyze/registry.js";
import type { Workspace } from "../workspace/workspace.js";
import { runAnalyzers } from "./passes.js";
import { notRunMessage, requestedPlugins, runnablePlugins } from "./plugin-trust.js";

/** Raise this when the same imported rows would give different derived ones, so that stores rebuild them. */
const ANALYSIS_VERSION = 2;

/** Analyzers that have been run are kept up to date, with the options that they were given. These add to them. */
export interface Wishes {
  requests?: AnalyzerRequests;
  /** To be run only if they have not been. */
  fallback?: AnalyzerRequests;
  /** Plugins that the user named for this call. */
  namedPlugins?: readonly string[];
}

export interface RefreshPlan {
  isFresh: boolean;
  requested: AnalyzerRequests;
  wanted: DerivedState;
  /** The analyzers whose settings are not those of their stored findings. */
  changed: AnyAnalyzer[];
  hasNewData: boolean;
  rebuild: boolean;
  /** Says which plugins are left out for want of trust. */
  notices: string[];
}

const same = (a: unknown, b: unknown): boolean => JSON.stringify(a) === JSON.stringify(b);

export async function planRefresh(workspace: Workspace, store: Store, wishes: Wishes): Promise<RefreshPlan> {
  const { config, root } = workspace;
  const earlier = (await store.getState<AnalyzerRequests>("requests")) ?? {};
  const requested = { ...wishes.fallback, ...earlier, ...wishes.requests };
  const wanted: DerivedState = {
    basis: JSON.stringify([ANALYSIS_VERSION, config.pricing]),
    analyzers: resolveRequests(config, root, requested),
    ignored: config.analyzers.ignore_fixes,
  };
  const built = await readDerivedState(store);
  const hasNewData = await hasNewImports(store);

  // Keeping a plugin's findings runs none of its code, so trust matters only when they must be made again.
  const keepsPlugins =
    !hasNewData && built?.basis === wanted.basis && same(built.analyzers.plugins, wanted.analyzers.plugins);
  const toRun = keepsPlugins ? [] : requestedPlugins(workspace, requested);
  const modules = runnablePlugins(workspace, toRun, wishes.namedPlugins);
  const notices = toRun.filter((path) => !modules.includes(path)).map((path) => notRunMessage(workspace, path));
  if (notices.length > 0)
    wanted.analyzers = resolveRequests(config, root, { ...requested, plugins: { enabled: true, modules } });

  const changed = ANALYZERS.filter(({ key }) => !same(built?.analyzers[key], wanted.analyzers[key]));
  return {
    isFresh: !hasNewData && same(built, wanted) && isDeepStrictEqual(requested, earlier),
    requested,
    wanted,
    changed,
    notices,
    hasNewData,
    rebuild: built?.basis !== wanted.basis || (hasNewData && changed.length > 0),
  };
}

export async function describeUntrusted(workspace: Workspace, store: Store): Promise<string[]> {
  return (await planRefresh(workspace, store, {})).notices;
}

export function refresh(workspace: Workspace, store: Store, plan: RefreshPlan): Promise<void> {
  const { analyzers, ignored } = plan.wanted;
  return store.transaction(async () => {
    if (plan.rebuild) await clearDerived(store);
    await createAnalyzerTables(store, ANALYZERS);
    if (plan.rebuild) await runAnalyzers(workspace, store, { scope: "true", normalize: true, analyzers });
    else if (plan.hasNewData) {
      const running = ANALYZERS.filter(({ key }) => analyzers[key]);
      await withTouchedTraces(store, async (scope) => {
        await deleteResults(store, running, scope);
        await runAnalyzers(workspace, store, { scope, normalize: true, analyzers });
      });
    } else {
      await deleteResults(store, plan.changed, "true");
      const changed = Object.fromEntries(plan.changed.map(({ key }) => [key, analyzers[key]]));
      await runAnalyzers(workspace, store, { scope: "true", normalize: false, analyzers: changed });
    }
    await resolveClaims(store, ANALYZERS, ignored);
    await store.setState("requests", plan.requested);
    await markDerived(store, plan.wanted);
  });
}

/** After runs were deleted: a finding across traces may have rested on one, or named it in its evidence. */
export async function redoAcrossTraces(workspace: Workspace, store: Store): Promise<void> {
  const acrossTraces = ANALYZERS.filter((analyzer) => analyzer.acrossTraces);
  await deleteResults(store, acrossTraces, "false");
  await runAnalyzers(workspace, store, { scope: null, normalize: false, analyzers: await analyzersRun(store) });
  await resolveClaims(store, ANALYZERS, workspace.config.analyzers.ignore_fixes);
}
