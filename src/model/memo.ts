const MAX_ENTRIES = 10_000;
const MAX_KEY_LENGTH = 512;

/** Remembers the results of a pure function of short, often repeated text, in bounded memory. */
export function memoize<T>(compute: (key: string) => T): (key: string) => T {
  const results = new Map<string, T>();
  return (key) => {
    if (key.length > MAX_KEY_LENGTH) return compute(key);
    const known = results.get(key);
    if (known !== undefined || results.has(key)) return known as T;
    if (results.size >= MAX_ENTRIES) results.clear();
    const result = compute(key);
    results.set(key, result);
    return result;
  };
}

export function getOrAdd<K, V>(map: Map<K, V>, key: K, create: () => V): V {
  let value = map.get(key);
  if (value === undefined) {
    value = create();
    map.set(key, value);
  }
  return value;
}
