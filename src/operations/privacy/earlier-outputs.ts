import { appendFileSync, existsSync, readFileSync } from "node:fs";
import { relative, resolve } from "node:path";
import { dataPaths } from "../../config/paths.js";
import { systemCode } from "../../model/errors.js";
import { plural } from "../../model/format.js";
import { tryParseJson } from "../../model/json.js";
import type { Store } from "../../sinks/store/store.js";
import type { Workspace } from "../workspace/workspace.js";

/** An export is only a read of the store, so its place is noted in a file. */
export function noteExport({ root }: Workspace, folder: string): void {
  try {
    appendFileSync(dataPaths(root).exports, `${JSON.stringify(relative(root, folder))}\n`);
  } catch (error) {
    if (!systemCode(error)) throw error;
  }
}

/** Says what was erased, and names the reports and exports that may still quote it. They are the user's to delete. */
export async function describeErasure(
  { root }: Workspace,
  { db }: Store,
  rows: number,
  files: number,
): Promise<string> {
  const reports = await db.all<{ files: string }>("SELECT files FROM reports ORDER BY generated_at");
  const noted = existsSync(dataPaths(root).exports) ? readFileSync(dataPaths(root).exports, "utf8").split("\n") : [];
  const paths = [...reports.flatMap((report) => Object.values(JSON.parse(report.files))), ...noted.map(tryParseJson)];
  const left = new Set(paths.filter((path) => typeof path === "string" && existsSync(resolve(root, path))));
  const what = [
    rows > 0 && plural(rows, "stored row"),
    files > 0 && plural(files, "recording or lesson", "recordings and lessons"),
  ];
  return [
    `The privacy rules now withhold more, so text was erased from ${what.filter(Boolean).join(" and ")}.`,
    left.size > 0 ? "These earlier reports and exports may still quote it, and are yours to delete:" : "",
    ...[...left].map((path) => `  ${path}`),
    "Any run that you exported, and any baseline's names, may hold it too.",
  ]
    .filter(Boolean)
    .join("\n");
}
