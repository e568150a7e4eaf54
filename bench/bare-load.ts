// The yardstick: DuckDB loads a file into an on-disk table, with no redaction, hashing or normalizing.
//   node bare-load.js FILE
import { runSql, sqlString } from "./duckdb.js";

const [file = ""] = process.argv.slice(2);
const [counts] = await runSql(
  "bare.duckdb",
  `CREATE TABLE t AS FROM ${sqlString(file)}`,
  "CHECKPOINT",
  "SELECT count(*)::DOUBLE AS span_count FROM t",
);
console.log(JSON.stringify(counts));
