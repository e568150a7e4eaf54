/** A SQL literal, for the few places where DuckDB takes no parameter. */
export function literal(text: string): string {
  return `'${text.replaceAll("\0", "").replaceAll("'", "''")}'`;
}

export function literalList(items: readonly string[]): string {
  return `[${items.map(literal).join(", ")}]::VARCHAR[]`;
}

/** File names as DuckDB's readers take them: they would expand `*`, `?` and `[` as patterns. */
export function pathList(paths: readonly string[]): string {
  return literalList(paths.map((path) => path.replace(/[*?[]/g, "[$&]")));
}

/** Decimal division gives a float, so shares of money are worked out on whole 10⁻¹² dollars. */
export function toParts(usd: string): string {
  return `(${usd}::DECIMAL(26,12) * 1000000000000)::HUGEINT`;
}

export function toUsd(parts: string): string {
  return `((${parts})::DECIMAL(25,0) * 0.000000000001)::DECIMAL(24,12)`;
}

/** SQL for a sum of dollars that is zero, and still Money, when there are no rows. */
export function sumUsd(column: string, condition = "true"): string {
  return `coalesce(sum(${column}) FILTER (${condition}), 0)::DECIMAL(38,12)`;
}
