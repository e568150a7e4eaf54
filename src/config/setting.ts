import type { ZodType } from "zod";
import { isObject } from "../model/json.js";
import type * as checks from "./checks.js";

// A config key is declared once, and its type, its default and its validation all follow:
//
//   const section = { min_attempts: wholeNumber(2, { least: 2, help: "Attempts that make a loop" }) };
//   defaultsOf(section)  →  { min_attempts: 2 }
//
// zod takes 90 ms to load and the recorder may not import it, so a setting is handed the checks when it needs them.

export type Checks = typeof checks;

export interface Setting<Value> {
  default: Value;
  check(checks: Checks): ZodType<Value>;
  help?: string;
  /** For a setting that takes one of a few words. */
  choices?: readonly string[];
}

export interface SettingGroup {
  [key: string]: Setting<unknown> | SettingGroup;
}

export type ValuesOf<Group> = {
  [Key in keyof Group]: Group[Key] extends Setting<infer Value> ? Value : ValuesOf<Group[Key]>;
};

/** Any part of a config. Lists replace the default rather than add to it. */
export type Overrides<T> = {
  [Key in keyof T]?: T[Key] extends readonly unknown[] ? T[Key] : T[Key] extends object ? Overrides<T[Key]> : T[Key];
};

export function setting<Value>(value: NoInfer<Value>, check: Setting<Value>["check"], help?: string): Setting<Value> {
  return { default: value, check, help };
}

export function onOrOff(value: boolean): Setting<boolean> {
  return setting(value, ({ boolean }) => boolean);
}

export function freeText(value: string): Setting<string> {
  return setting(value, ({ anyText }) => anyText);
}

/** Text that is trimmed and may not be empty. */
export function nonEmpty(value: string): Setting<string> {
  return setting(value, ({ name }) => name);
}

export function wholeNumber(
  value: number,
  { least = 1, help }: { least?: number; help?: string } = {},
): Setting<number> {
  return setting(value, ({ integer }) => integer(least), help);
}

/** In any letter case. The first is the default. */
export function oneOf<const Word extends string>(choices: readonly [Word, ...Word[]], help: string): Setting<Word> {
  return { default: choices[0], check: ({ z }) => z.string().toLowerCase().pipe(z.enum(choices)), help, choices };
}

export function listOf<Item>(item: (checks: Checks) => ZodType<Item>, help?: string): Setting<Item[]> {
  return setting([], (checks) => checks.z.array(item(checks)), help);
}

/** Null until it is given. */
export function unset<Value>(check: Setting<Value>["check"]): Setting<Value | null> {
  return { default: null, check };
}

export function isSetting(entry: Setting<unknown> | SettingGroup): entry is Setting<unknown> {
  return typeof entry.check === "function";
}

export function defaultsOf<Group extends SettingGroup>(group: Group): ValuesOf<Group> {
  const entries = Object.entries(group).map(([key, entry]) => [
    key,
    isSetting(entry) ? entry.default : defaultsOf(entry),
  ]);
  return Object.fromEntries(entries);
}

export function withOverrides<T>(base: T, overrides: unknown): T {
  if (!isObject(base) || !isObject(overrides)) return (overrides ?? base) as T;
  return Object.fromEntries(
    Object.entries(base).map(([key, value]) => [key, withOverrides(value, overrides[key])]),
  ) as T;
}
