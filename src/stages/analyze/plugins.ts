import { hash } from "node:crypto";
import { basename, resolve } from "node:path";
import { pathToFileURL } from "node:url";
import { listOf } from "../../config/setting.js";
import { moduleDigests } from "../../config/trust.js";
import { errorMessage } from "../../model/errors.js";
import type { Finding, Level } from "../../model/finding.js";
import { isObject } from "../../model/json.js";
import type { Step, Trace } from "../../model/trace.js";
import { PLUGIN_FAILURES } from "../../sinks/store/derived/tables.js";
import type { Analyzer } from "./analyzer.js";
import { describeCases, type FailureDetail, NO_DOLLARS, toFinding } from "./failures/pattern.js";
import { type Detector, type DetectorFinding, viewRun } from "./plugin-api.js";

const LEVELS: readonly unknown[] = ["low", "medium", "high"];
const loaded = new Map<string, Detector[] | Error>();

/** A module's default export is a detector, a list of them, or a bare function. */
async function loadPlugins({ modules }: { modules: readonly string[] }): Promise<void> {
  for (const url of modules.filter((each) => !loaded.has(each))) {
    try {
      const exported: unknown[] = [(await import(url)).default].flat();
      const detectors = exported.map((item) =>
        typeof item === "function" ? { name: item.name === "default" ? fileName(url) : item.name, detect: item } : item,
      );
      const isDetector = (item: unknown): item is Detector =>
        isObject(item) && typeof item.name === "string" && typeof item.detect === "function";
      loaded.set(url, detectors.every(isDetector) ? detectors : new Error("its default export is not a detector"));
    } catch (error) {
      loaded.set(url, error instanceof Error ? error : new Error(String(error)));
    }
  }
}

/** The file's time is part of the URL, so that an edit reruns the plugin and loads it afresh. */
function pluginUrl(root: string, path: string): string {
  const file = resolve(root, path);
  return `${pathToFileURL(file).href}?content=${hash("sha256", [...moduleDigests(file).values()].join())}`;
}

function fileName(url: string): string {
  return decodeURIComponent(basename(new URL(url).pathname));
}

export function confidenceLevel(confidence: number): Level {
  return confidence >= 0.8 ? "high" : confidence >= 0.55 ? "medium" : "low";
}

/** Checks what a detector of the user's returned. A finding that names no step of the run is put on its root. */
export function toPluginFinding(trace: Trace, detector: string, found: DetectorFinding): Finding<FailureDetail> {
  const kind = found.failure_type ?? detector;
  if (typeof found.message !== "string" || !/^[\w.-]{1,64}$/.test(kind)) {
    throw new TypeError(
      "a finding needs a message, and a failure_type of letters, digits, dots, dashes and underscores",
    );
  }
  const confidence = Math.min(1, Math.max(0, Number(found.confidence ?? 0.5) || 0));
  const step: Step = trace.steps.find(({ id }) => id === found.step_id) ?? trace.root;
  const finding = toFinding(trace, {
    steps: [step],
    cause: detector,
    message: found.message.slice(0, 500),
    severity: LEVELS.includes(found.severity) ? (found.severity as Level) : "medium",
    confidence: confidenceLevel(confidence),
    facts: JSON.parse(JSON.stringify(found.evidence ?? {})),
  });
  return { ...finding, kind, detail: { ...finding.detail, detector, confidence } };
}

const OPTIONS = { modules: listOf(({ name }) => name, "Paths of plugin modules") };

/** The user's own detectors. One that throws is reported by name, and the others finish. */
export const plugins: Analyzer<"plugins", typeof OPTIONS, FailureDetail> = {
  key: "plugins",
  kind: "plugin",
  category: "custom",
  help: "Detectors of your own",
  options: OPTIONS,

  tables: [PLUGIN_FAILURES],
  needs: ({ modules }, { root }) => ({ modules: modules.map((path) => pluginUrl(root, path)) }),
  readsPreviews: ({ modules }) => modules.length > 0,
  prepare: loadPlugins,

  inTrace(trace, { modules }, rows) {
    if (modules.length === 0) return [];
    const warn = (plugin: string, message: string): void =>
      rows.of(PLUGIN_FAILURES).push({ trace_id: trace.id, plugin, message });
    const { run, steps } = viewRun(trace);
    return modules.flatMap((url) => {
      const detectors = loaded.get(url) ?? [];
      if (detectors instanceof Error) {
        warn(fileName(url), `The plugin ${fileName(url)} could not be loaded: ${detectors.message.split("\n", 1)[0]}`);
        return [];
      }
      return detectors.flatMap(({ name, detect }) => {
        try {
          const found = detect(run, steps) ?? [];
          if (found instanceof Promise) {
            found.catch(() => {});
            throw new TypeError("a detector must not be async");
          }
          return found.map((each) => toPluginFinding(trace, name, each));
        } catch (error) {
          warn(
            name,
            `The detector ${name} in ${fileName(url)} failed: ${errorMessage(error).split("\n", 1)[0]?.slice(0, 200)}`,
          );
          return [];
        }
      });
    });
  },

  advise: (found) => ({
    title: `Look into \`${found.detail.detector}\` at \`${found.subject}\``,
    cause: describeCases(found),
    change: `Follow the guidance of your detector \`${found.detail.detector}\`.`,
    tests: [`Run the agent on this input, and assert that \`${found.detail.detector}\` finds nothing.`],
    arithmetic: NO_DOLLARS,
  }),
};
