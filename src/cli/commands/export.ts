import { toJson } from "../../model/json-text.js";
import { choice, command, FILTER_OPTIONS, inWorkspace } from "../context.js";
import { deliver, OUTPUT_FILE, RUN, runOf } from "./run-options.js";

export const exportCommand = command(
  "export [run]",
  "Export a run as JSON or OTLP, or costs for speedscope",
  (yargs) =>
    yargs
      .positional("run", RUN)
      .options({
        format: { ...choice("[default: json]", ["json", "otlp", "speedscope"]), alias: "f" },
        output: OUTPUT_FILE,
        ...FILTER_OPTIONS,
      })
      .group(Object.keys(FILTER_OPTIONS), "For speedscope, which covers every run unless one is named:")
      .example("$0 export latest -o run.json", "")
      .example("$0 export --format speedscope -o cost.json", ""),
  async (args) => {
    const [{ format }, run] = [args, runOf(args)];
    const { exportRun, openRun } = await import("../../operations/run-files.js");
    const content = await inWorkspace(args, async (workspace) => {
      if (format !== "speedscope") return exportRun(workspace, run, format);
      const { exportSpeedscope } = await import("../../operations/speedscope.js");
      const traceId = run === undefined ? undefined : (await openRun(workspace, run)).run.trace.trace_id;
      return `${toJson(await exportSpeedscope(workspace, { ...args, traceId }), 0)}\n`;
    });
    await deliver(content, args.output);
  },
);
