import { command, flag, output, shortPath, workspaceOptions } from "../context.js";

export const initCommand = command(
  "init",
  "Write agentprof.yml and an empty store",
  (yargs) => yargs.options({ force: flag("Replace an existing config") }).example("$0 init", ""),
  async (args) => {
    const { init } = await import("../../operations/setup.js");
    const result = await init({ ...(await workspaceOptions(args)), force: args.force });
    await output(args, result, (screen) =>
      screen
        .line(
          result.config_written
            ? `Wrote ${shortPath(result.config_path)}.`
            : `Kept ${shortPath(result.config_path)}; --force replaces it.`,
        )
        .line(`The store is ${shortPath(result.store_path)}.`),
    );
  },
);
