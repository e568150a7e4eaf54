// Both packages are CommonJS. From an ES module, `import` would first scan all their files for export names, which
// triples the load time.
const api: typeof import("@duckdb/node-api") = require("@duckdb/node-api");
const bindings: typeof import("@duckdb/node-bindings") = require("@duckdb/node-bindings");

export = { api, bindings };
