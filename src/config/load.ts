import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { CONFIG_FILE } from "./paths.js";
import type { SettingGroup, ValuesOf } from "./setting.js";
import { defaultsOf, withOverrides } from "./setting.js";

/** The defaults, then `agentprof.yml`, then `overrides`. With neither of those, the parser and checks are not loaded. */
export async function loadConfig<Group extends SettingGroup>(
  settings: Group,
  root: string,
  overrides?: object,
): Promise<ValuesOf<Group>> {
  const path = join(root, CONFIG_FILE);
  const hasFile = existsSync(path);
  const defaults = defaultsOf(settings);
  if (!hasFile && !overrides) return defaults;
  const { checkValues, parseConfig } = await import("./validate.js");
  const config = withOverrides(defaults, hasFile ? parseConfig(settings, readFileSync(path, "utf8")) : {});
  return withOverrides(config, checkValues(settings, overrides, "config option"));
}
