import { command, flag, shortPath, workspaceOptions } from "../context.js";
import { presentReport, REPORT_OPTIONS } from "./report.js";

export const demoCommand = command(
  "demo",
  "Profile bundled traces, under agentprof-demo/",
  (yargs) =>
    yargs
      .options({
        open: REPORT_OPTIONS.open,
        gallery: flag("Use a generated week of a fleet of agents, with every kind of finding"),
      })
      .example("$0 demo --gallery --open", ""),
  async (args) => {
    const { demo } = await import("../../operations/demo.js");
    const result = await demo({ ...(await workspaceOptions(args)), gallery: args.gallery });
    const { story, root } = result;
    await presentReport(args, result, { story, root }, (screen) => {
      screen.line(story[0]).line(story[1]);
      screen.gap().paragraph(`To try other commands on this data, run them in ${shortPath(root)}.`, { style: "dim" });
    });
  },
);
