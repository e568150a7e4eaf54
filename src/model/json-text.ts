/** JSON leaves C1 controls and direction marks as they are, and a terminal would obey them. */
const UNSAFE = /[\u007f-\u009f\u2028-\u202e\u2066-\u2069]/g;

export function toJson(value: unknown, indent = 2): string {
  return JSON.stringify(value, null, indent).replace(
    UNSAFE,
    (char) => `\\u${char.charCodeAt(0).toString(16).padStart(4, "0")}`,
  );
}

/** An object as JSON, in pieces. The lists named in `streamed` come from batches, so they can be of any length. */
export async function* jsonPieces(
  object: object,
  streamed: Record<string, () => AsyncIterable<unknown[]>>,
): AsyncGenerator<string> {
  let separator = "{";
  for (const [key, value] of Object.entries(object)) {
    yield `${separator}\n  ${toJson(key)}: `;
    separator = ",";
    const batches = streamed[key]?.();
    if (!batches) {
      yield toJson(value).replaceAll("\n", "\n  ");
      continue;
    }
    let opening = "[";
    for await (const batch of batches) {
      yield `${opening}${batch.map((item) => `\n    ${toJson(item, 0)}`).join(",")}`;
      opening = ",";
    }
    yield opening === "[" ? "[]" : "\n  ]";
  }
  yield "\n}\n";
}
