import { join } from "node:path";
import * as z from "zod";
import { MARKER_FILE } from "../../../config/paths.js";
import { readVersionedFile } from "../../../model/versioned-file.js";

export const EXPORT_VERSION = 2;

const schema = z.object({
  version: z.literal([1, EXPORT_VERSION]),
  exported_at: z.string(),
  /** Tells whether two stores share a hash key, and nothing of the key. Null for a store with no imports. */
  key_check: z.string().nullable(),
  /** A digest of the privacy settings that its rows obey. Version 1 has none. */
  protection: z.string().optional(),
  /** Row counts, by which a folder that was not copied whole is noticed. */
  tables: z.record(z.string(), z.int().min(0)),
});

export type Marker = z.infer<typeof schema>;

export function readMarker(folder: string): Marker {
  return readVersionedFile(join(folder, MARKER_FILE), {
    what: "the marker of a store export",
    version: EXPORT_VERSION,
    schema,
    remedy: "Export the store again.",
  });
}

/**
 * SQL for the path of an import outside its own store. It is the same through any number of exports and merges, which
 * is how an import is known again, and it leaves out the folders, which can hold a user's name.
 */
export const PORTABLE_PATH = `CASE WHEN starts_with(path, 'export:') THEN path
  ELSE concat('export:', sha256(concat_ws(' ', path, version, epoch_us(imported_at)))[:16], '/', parse_filename(path, 'both_slash')) END`;
