import { command, flag, inWorkspace, output, shortPath } from "../context.js";

export const trustCommand = command(
  "trust",
  "Let the plugins in this folder's config run, as they are now",
  (yargs) =>
    yargs
      .options({ revoke: flag("Stop trusting them") })
      .example("$0 trust", "After reading them, and again after they change"),
  async (args) => {
    const { trust } = await import("../../operations/trust.js");
    const result = await inWorkspace(args, async (workspace) => trust(workspace, args));
    await output(args, result, (screen) => {
      if (result.files.length === 0) screen.line("No plugin in this folder is trusted.");
      for (const file of result.files) screen.line(`Trusted ${shortPath(file)}.`);
    });
  },
);
