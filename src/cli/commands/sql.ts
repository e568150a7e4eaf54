import { pipeline } from "node:stream/promises";
import { command, flag, inWorkspace } from "../context.js";

export const sqlCommand = command(
  "sql <query>",
  "Query the store, read-only",
  (yargs) =>
    yargs
      .positional("query", { type: "string", demandOption: true, describe: "One statement of DuckDB SQL" })
      .options({ csv: flag("Print CSV that is safe to open in a spreadsheet") })
      .check(({ csv, json }) => !(csv && json) || "Choose one of --csv and --json.")
      .example('$0 sql "SHOW TABLES"', "List the tables")
      .example('$0 sql "FROM issues" --csv > issues.csv', "Every issue, for a spreadsheet"),
  async (args) => {
    const { streamSql } = await import("../../operations/sql.js");
    const { csvRows, jsonRows, tableRows } = await import("../../sinks/export/rows.js");
    const render = args.json ? jsonRows : args.csv ? csvRows : tableRows;
    await inWorkspace(args, (workspace) =>
      streamSql(workspace, args.query, (result) => pipeline(render(result), process.stdout, { end: false })),
    );
  },
);
