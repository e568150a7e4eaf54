import type { Report } from "../../stages/report/model.js";

/** The report's files other than JSON, by name. Null for a chart that this report does not have. */
export function renderDocuments(report: Report): [name: string, text: string | null][] {
  return [
    [`${report.report_id}.md`, ""],
    [`${report.report_id}.html`, ""],
  ];
}
