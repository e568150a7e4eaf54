import { existsSync } from "node:fs";
import { basename } from "node:path";
import { formatCount, formatList, plural } from "../../../model/format.js";
import type { Database } from "../database.js";
import { encodeRows } from "../duckdb/batch.js";
import { literalList } from "../sql.js";
import type { Store } from "../store.js";
import { UNREAD_FILES } from "./tables.js";

const MAX_NAMED = 50;

export interface UnreadFiles {
  count: number;
  /** The first few, without their folders, which can hold a user's name. */
  names: string[];
}

export async function readUnreadFiles(db: Database): Promise<UnreadFiles> {
  const rows = await db.all<{ path: string; count: number }>(
    `SELECT path, count(*) OVER () AS count FROM unread_files ORDER BY path LIMIT ${MAX_NAMED}`,
  );
  return { count: rows[0]?.count ?? 0, names: rows.map(({ path }) => basename(path)) };
}

export function describeUnread({ count, names }: UnreadFiles): string {
  const listed = count > 5 ? `${names.slice(0, 5).join(", ")} and ${formatCount(count - 5)} more` : formatList(names);
  return `${plural(count, "file")} that may hold traces ${count === 1 ? "was" : "were"} not read: ${listed}.`;
}

/** Notes what an ingest could not read. Earlier notes go if their file was `tried` again, or no longer exists. */
export async function noteUnreadFiles(
  store: Store,
  tried: ReadonlySet<string>,
  unread: readonly Record<"path" | "origin", string>[],
): Promise<void> {
  const earlier = await store.db.all<{ origin: string }>("SELECT DISTINCT origin FROM unread_files");
  const stale = earlier.map(({ origin }) => origin).filter((origin) => tried.has(origin) || !existsSync(origin));
  if (stale.length > 0)
    await store.connection.run(`DELETE FROM unread_files WHERE origin IN (SELECT unnest(${literalList(stale)}))`);
  await store.append(encodeRows(UNREAD_FILES, unread));
}
