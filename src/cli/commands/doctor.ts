import { command, output, workspaceOptions } from "../context.js";

export const doctorCommand = command(
  "doctor",
  "Check the config, folders, store and hash key",
  (yargs) => yargs.example("$0 doctor", ""),
  async (args) => {
    const { doctor } = await import("../../operations/setup.js");
    const result = await doctor(await workspaceOptions(args));
    await output(args, result, (screen) => {
      for (const { name, ok, message } of result.checks)
        screen.line(ok ? ["ok    ", "green"] : ["FAIL  ", "red"], name.padEnd(10), message);
    });
    if (!result.ok) process.exitCode = 2;
  },
);
