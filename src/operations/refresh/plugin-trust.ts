import { resolve } from "node:path";
import { withOverrides } from "../../config/setting.js";
import { isTrusted } from "../../config/trust.js";
import type { AnalyzerRequests } from "../../stages/analyze/config.js";
import type { Workspace } from "../workspace/workspace.js";

/** The plugins that these requests ask for: the config's, or those that an earlier `--plugin` left in the store. */
export function requestedPlugins({ config }: Workspace, { plugins }: AnalyzerRequests): string[] {
  const settings = plugins && withOverrides(config.analyzers.plugins, plugins);
  return settings?.enabled ? settings.modules : [];
}

/** Those that may run: named for this very call, given by the program, or trusted. */
export function runnablePlugins(
  workspace: Workspace,
  modules: readonly string[],
  named: readonly string[] = [],
): string[] {
  const asked = [...named, ...workspace.givenPlugins].map((path) => resolve(workspace.root, path));
  return modules.filter((path) => asked.includes(resolve(workspace.root, path)) || isTrusted(workspace, path));
}

export function notRunMessage({ config }: Workspace, path: string): string {
  const remedy = config.analyzers.plugins.modules.includes(path)
    ? "Read it, then run `agentprof trust`."
    : "Name it again with `agentprof analyze --plugin`.";
  return `The plugin ${path} was not run, because it is not trusted as it is now. ${remedy}`;
}
