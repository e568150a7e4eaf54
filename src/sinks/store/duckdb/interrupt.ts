import type { DuckDBConnection } from "@duckdb/node-api";

const REPEAT_MILLISECONDS = 20;

/** Interrupts the connection's query when the signal fires. Call the result before closing the connection. */
export function interruptOn(signal: AbortSignal | undefined, connection: DuckDBConnection): () => void {
  let timer: NodeJS.Timeout | undefined;
  // DuckDB forgets an interrupt that comes just before a query begins, so it is repeated.
  const interrupt = (): void => {
    timer = setInterval(() => connection.interrupt(), REPEAT_MILLISECONDS);
  };
  signal?.addEventListener("abort", interrupt);
  return () => {
    signal?.removeEventListener("abort", interrupt);
    clearInterval(timer);
  };
}
