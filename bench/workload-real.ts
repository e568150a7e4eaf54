// Repeats the observations of real Langfuse exports under fresh ids. The text repeats too, which flatters caches.
import { createHash } from "node:crypto";
import { readdirSync, readFileSync } from "node:fs";
import { extname, join } from "node:path";
import { parse } from "csv-parse/sync";
import type { Known } from "./check.js";
import { writeContainer } from "./workload-containers.js";

interface Observation {
  id: string;
  traceId: string;
  parentObservationId?: string | null;
}

const READERS: Record<string, (text: string) => unknown[]> = {
  ".csv": (text) => parse(text, { columns: true, bom: true }),
  ".jsonl": (text) => text.split("\n").flatMap((line) => (line.trim() ? [JSON.parse(line)] : [])),
  ".json": (text) => {
    const document = JSON.parse(text);
    return [document.observations ?? document.data ?? document].flat();
  },
};

function recordsOf(file: string): unknown[] {
  try {
    return READERS[extname(file)]?.(readFileSync(file, "utf8")) ?? [];
  } catch {
    // The folder may hold anything besides exports.
    return [];
  }
}

function isObservation(record: unknown): record is Observation {
  return ["id", "traceId", "type", "startTime"].every((key) => typeof Object(record)[key] === "string");
}

/** Each observation once, from the JSON, JSONL and CSV files at any depth. */
export function readObservations(folder: string): Observation[] {
  const names = readdirSync(folder, { recursive: true, encoding: "utf8" }).sort();
  const found = names.flatMap((name) => recordsOf(join(folder, name))).filter(isObservation);
  if (found.length === 0) throw new Error(`${folder} holds no Langfuse export`);
  return [...new Map(found.map((each) => [`${each.traceId} ${each.id}`, each])).values()];
}

export const digest = (text: string, digits: number): string =>
  createHash("sha256").update(text).digest("hex").slice(0, digits);

export async function writeRepeated(observations: Observation[], megabytes: number, file: string): Promise<Known> {
  const truth = { spans: 0, bytes: 0 };
  function* lines(): Generator<string> {
    for (let copy = 0; truth.bytes < megabytes * 1e6; copy++) {
      for (const observation of observations) {
        const { id, traceId, parentObservationId: parent } = observation;
        const line = JSON.stringify({
          ...observation,
          id: digest(`${copy} ${id}`, 16),
          traceId: digest(`${copy} ${traceId}`, 32),
          parentObservationId: parent && digest(`${copy} ${parent}`, 16),
        });
        truth.spans++;
        truth.bytes += Buffer.byteLength(line) + 1;
        yield line;
      }
    }
  }
  await writeContainer(lines(), file);
  return truth;
}
