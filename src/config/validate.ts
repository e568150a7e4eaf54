import { parseDocument } from "yaml";
import type { ZodType } from "zod";
import { AgentProfError } from "../model/errors.js";
import { dashed } from "../model/format.js";
import * as checks from "./checks.js";
import { CONFIG_FILE } from "./paths.js";
import type { Overrides, SettingGroup, ValuesOf } from "./setting.js";
import { isSetting } from "./setting.js";

function schemaOf(group: SettingGroup): ZodType {
  const entries = Object.entries(group).map(([key, entry]) => [
    key,
    isSetting(entry) ? entry.check(checks) : schemaOf(entry),
  ]);
  return checks.optionalKeys(Object.fromEntries(entries));
}

export function parseConfig<Group extends SettingGroup>(settings: Group, yaml: string): Overrides<ValuesOf<Group>> {
  const document = parseDocument(yaml, { merge: true });
  const [error] = document.errors;
  if (error) {
    const where = error.linePos ? `, line ${error.linePos[0].line}` : "";
    throw new AgentProfError("config", `${CONFIG_FILE}${where}: ${error.message.replace(/ at line \d+[\s\S]*/, "")}`);
  }
  try {
    return checkValues(settings, document.toJS(), CONFIG_FILE);
  } catch (cause) {
    if (!(cause instanceof ReferenceError)) throw cause;
    throw new AgentProfError("config", `${CONFIG_FILE}: an alias is undefined or expands too far`);
  }
}

/** `origin` says where the values came from, for the error. */
export function checkValues<Group extends SettingGroup>(
  settings: Group,
  values: unknown,
  origin: string,
  describeKey = (path: PropertyKey[]): string => path.join("."),
): Overrides<ValuesOf<Group>> {
  const result = schemaOf(settings).safeParse(values ?? {});
  if (result.success) return result.data as Overrides<ValuesOf<Group>>;
  const problems = result.error.issues.flatMap((issue) =>
    issue.code === "unrecognized_keys"
      ? issue.keys.map((key) => `unknown key ${[...issue.path, key].join(".")}`)
      : [`${describeKey(issue.path) || "the top level"}: ${issue.message.replace(/^Invalid input: /, "")}`],
  );
  throw new AgentProfError("config", `${origin}: ${problems.join("; ")}`);
}

/** For values that came as flags, each of which is named for its key: `min_attempts` is `--min-attempts`. */
export function checkFlags<Group extends SettingGroup>(settings: Group, values: unknown): Overrides<ValuesOf<Group>> {
  const asFlag = (path: PropertyKey[]): string =>
    `--${dashed(String(path.findLast((key) => typeof key === "string")))}`;
  return checkValues(settings, values, "Invalid option", asFlag);
}
