// Generates each input once and keeps it, with its truth, for later benchmarks.
import { existsSync, mkdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { resolve } from "node:path";
import type { Input } from "./cases.js";
import { SOURCES } from "./sources/index.js";
import { type Truth, writeWorkload } from "./workload.js";

const SMALL_FILE_COUNT = 10_000;

export interface PreparedInput {
  path: string;
  truth: Truth;
}

export async function prepareInput(input: Input, megabytes: number, cacheFolder: string): Promise<PreparedInput> {
  const path = resolve(cacheFolder, `${input.shape}-${megabytes}mb.${input.container}`);
  // Written last, so an interrupted generation is done again.
  const truthFile = `${path}.truth`;
  if (!existsSync(truthFile) || !existsSync(path)) {
    mkdirSync(cacheFolder, { recursive: true });
    rmSync(truthFile, { force: true });
    const files = input.container === "files" ? SMALL_FILE_COUNT : undefined;
    const source = SOURCES.find((name) => name === input.container);
    writeFileSync(
      truthFile,
      JSON.stringify(await writeWorkload({ shape: input.shape, megabytes, file: path, files, source })),
    );
  }
  return { path, truth: JSON.parse(readFileSync(truthFile, "utf8")) };
}
