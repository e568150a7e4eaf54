import type { JsonObject } from "../model/json.js";

// JSON Pointers (RFC 6901).

export function childPointer(pointer: string, key: string): string {
  return `${pointer}/${key.replaceAll("~", "~0").replaceAll("/", "~1")}`;
}

/** The object or list that holds the value, and its key there. Null if there is no such value. */
export function locate(root: unknown, pointer: string): { holder: JsonObject; key: string } | null {
  let place: ReturnType<typeof locate> = null;
  let value = root;
  for (const part of pointer.split("/").slice(1)) {
    const key = part.replaceAll("~1", "/").replaceAll("~0", "~");
    if (typeof value !== "object" || value === null || !Object.prototype.propertyIsEnumerable.call(value, key))
      return null;
    place = { holder: value as JsonObject, key };
    value = place.holder[key];
  }
  return place;
}

export function valueAt(root: unknown, pointer: string): unknown {
  const place = locate(root, pointer);
  return place?.holder[place.key];
}
