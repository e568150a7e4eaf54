import { readFile } from "node:fs/promises";
import { isObject, tryParseJson } from "../model/json.js";
import { completeRunDocument, type RunDocument } from "../model/run-document.js";

/** A run file as a document. A line that a kill or a full disk cut short is passed over. Null until it has a header. */
export async function readRunFile(path: string): Promise<RunDocument | null> {
  const lines = (await readFile(path, "utf8")).split("\n").map(tryParseJson).filter(isObject);
  const run = lines.findLast((line) => isObject(line.run))?.run;
  const steps = lines.filter((line) => isObject(line.step)).sort((a, b) => Number(a.n) - Number(b.n));
  return run ? completeRunDocument({ run, steps: steps.map(({ step }) => step) }) : null;
}
