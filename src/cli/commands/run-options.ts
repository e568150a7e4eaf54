import { writeFile } from "node:fs/promises";
import { choice, type GlobalArguments, text, warn } from "../context.js";

export const RUN = {
  type: "string",
  describe: "A run's id, a unique prefix of it, or latest [default: latest]",
} as const;
export const TEXT_OR_JSON = { ...choice("Output format [default: text]", ["text", "json"]), alias: "f" } as const;
export const OUTPUT_FILE = { ...text("Write to this file instead of stdout"), alias: "o" } as const;

/** `--format json` is another way to say `--json`. */
export function withFormat<Arguments extends GlobalArguments & { format?: string }>(args: Arguments): Arguments {
  return { ...args, json: args.json || args.format === "json" };
}

export async function deliver(content: string, file: string | undefined): Promise<void> {
  if (file === undefined || file === "-") return void process.stdout.write(content);
  await writeFile(file, content);
  await warn(`Wrote ${file}.`, "");
}

/** An id that starts with a dash is given after `--`, where yargs does not look for positionals. */
export function runOf(args: { run?: string; _: (string | number)[] }): string | undefined {
  return args.run ?? args._[1]?.toString();
}
