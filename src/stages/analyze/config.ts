import type { Overrides, Setting, ValuesOf } from "../../config/setting.js";
import { defaultsOf, listOf, onOrOff, withOverrides } from "../../config/setting.js";
import { BASE_SETTINGS } from "../../config/settings.js";
import type { Surroundings } from "./analyzer.js";
import type { AnalyzerChoice, OptionsByKey } from "./registry.js";
import { ANALYZERS } from "./registry.js";

// The whole config: the keys of config/, and a section for each analyzer in the registry.

type AnalyzerSections = { [Key in keyof OptionsByKey]: { enabled: Setting<boolean> } & OptionsByKey[Key] };

export const ANALYZER_SETTINGS = Object.fromEntries(
  ANALYZERS.map(({ key, options }) => [key, { enabled: onOrOff(true), ...options }]),
) as AnalyzerSections;

export const CONFIG_SETTINGS = {
  ...BASE_SETTINGS,
  analyzers: { ignore_fixes: listOf(({ name }) => name), ...ANALYZER_SETTINGS },
};

export type Config = ValuesOf<typeof CONFIG_SETTINGS>;

export type ConfigOverrides = Overrides<Config>;

export type AnalyzerSettings = ValuesOf<AnalyzerSections>;

/** Analyzers by key, each with the options that it was given over the config. */
export type AnalyzerRequests = Overrides<AnalyzerSettings>;

export const DEFAULT_CONFIG: Readonly<Config> = defaultsOf(CONFIG_SETTINGS);

export function configuredFor({ analyzers }: Config, { key }: { key: string }): { enabled: boolean } {
  return analyzers[key as keyof AnalyzerSettings];
}

export function everyAnalyzer(): AnalyzerRequests {
  return Object.fromEntries(ANALYZERS.map(({ key }) => [key, {}]));
}

/** The settings under which these requests run. An analyzer that is turned off is left out. */
export function resolveRequests(config: Config, root: string, requests: AnalyzerRequests): AnalyzerChoice {
  const surroundings = { root, configured: (other) => configuredFor(config, other) } as Surroundings;
  const selection: AnalyzerChoice = {};
  for (const analyzer of ANALYZERS) {
    const options = requests[analyzer.key as keyof AnalyzerSettings];
    const settings = options && withOverrides(configuredFor(config, analyzer), options);
    if (settings?.enabled) selection[analyzer.key] = Object.assign(settings, analyzer.needs?.(settings, surroundings));
  }
  return selection;
}
