import { createRequire } from "node:module";

// Both packages are CommonJS. `import` would first scan all their files for export names, which triples the load time.
const require = createRequire(import.meta.url);

export const api: typeof import("@duckdb/node-api") = require("@duckdb/node-api");
export const bindings: typeof import("@duckdb/node-bindings") = require("@duckdb/node-bindings");
