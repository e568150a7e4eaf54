// Rewrites the table of analyzers in docs/configuration.md.
import { readFileSync, writeFileSync } from "node:fs";
import { withAnalyzerTable } from "./analyzer-table.js";

const PAGE = new URL("../../docs/configuration.md", import.meta.url);

writeFileSync(PAGE, withAnalyzerTable(readFileSync(PAGE, "utf8")));
