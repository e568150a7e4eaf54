// Bundles the compiled CLI and worker. Node takes about a millisecond to load a module, and a command needs hundreds.
import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { build, type Plugin } from "rolldown";

const FOLDER = "dist/bundle";
/** These are native, find their own files at run time, or are seldom used. */
const EXTERNAL = ["@duckdb/node-bindings", "piscina", "pino", "libsql"];

/** yargs measures only our help text, which is ASCII. Its Unicode tables would add 70 ms to every command. */
const asciiWidth: Plugin = {
  name: "ascii-width",
  resolveId: (id, importer) => (id === "string-width" && importer?.includes("node_modules") ? "\0ascii-width" : null),
  load: (id) => (id === "\0ascii-width" ? "export default (text) => text.length;" : null),
};

async function bundle(name: string, input: string): Promise<string[]> {
  const dir = join(FOLDER, name);
  const { output } = await build({
    input: { [name]: input },
    platform: "node",
    external: EXTERNAL,
    plugins: [asciiWidth],
    output: { dir, cleanDir: true, comments: false },
  });
  return output.flatMap((file) => (file.type === "chunk" ? file.moduleIds : []));
}

function licenceOf(folder: string): string {
  const { name, license } = JSON.parse(readFileSync(join(folder, "package.json"), "utf8"));
  const files = readdirSync(folder).filter((file) => /^licen[cs]e/i.test(file));
  return [`${name} (${license})`, ...files.map((file) => readFileSync(join(folder, file), "utf8"))].join("\n\n");
}

const modules = [
  ...(await bundle("cli", "dist/src/cli/main.js")),
  ...(await bundle("worker", "dist/src/workers/entry.js")),
];
const packages = new Set(modules.flatMap((id) => /^.*node_modules[\\/](?:@[^\\/]+[\\/])?[^\\/]+/.exec(id) ?? []));
writeFileSync(join(FOLDER, "LICENSES.txt"), [...packages].sort().map(licenceOf).join("\n\n"));
