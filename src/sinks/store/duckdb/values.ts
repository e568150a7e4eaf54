import type { DuckDBValue } from "@duckdb/node-api";
import client from "./client.cjs";

const { api } = client;

export function plainRow(row: Readonly<Record<string, DuckDBValue>>): Record<string, unknown> {
  const result: Record<string, unknown> = {};
  for (const key in row) result[key] = plain(row[key] as DuckDBValue);
  return result;
}

function plain(value: DuckDBValue): unknown {
  if (typeof value === "bigint") return Number(value);
  if (typeof value !== "object" || value === null) return value;
  if (value instanceof api.DuckDBDecimalValue) return value.scale === 12 ? value.value : value.toDouble();
  if (value instanceof api.DuckDBTimestampValue) return Number(value.micros);
  if (value instanceof api.DuckDBListValue) return value.items.map(plain);
  if (value instanceof api.DuckDBStructValue) return plainRow(value.entries);
  return value.toString();
}
