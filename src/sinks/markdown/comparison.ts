import type { CheckResult, Diff } from "../../model/baseline/baseline.js";
import { checkHeadline, consequenceOf, headline, STATUS_WORDS, sidesOf } from "../words/comparison.js";
import { type DiffTable, diffTables } from "../words/comparison-tables.js";
import { asText, opening, table } from "./syntax.js";

const ROWS = 15;

function section({ title, columns, rows, note }: DiffTable): string[] {
  return [
    `### ${title}`,
    table(
      columns.map((column) => column.title),
      columns.map(({ align }) => (align === "right" ? "--:" : "---")),
      rows.map(({ cells, tone }) =>
        cells.map((cell, index) => (index === 0 && tone === "worse" ? `**${asText(cell).trim()}**` : asText(cell))),
      ),
    ),
    asText(note),
  ];
}

function story(diff: Diff): string[] {
  return [
    `**${asText(headline(diff))}.** ${asText(consequenceOf(diff))}`.trim(),
    `${asText(sidesOf(diff))}.`,
    ...diffTables(diff, ROWS).flatMap(section),
  ];
}

function document(blocks: string[], notes: readonly string[]): string {
  const list = notes.map((note) => `- ${opening(asText(note))}`).join("\n");
  return `${[...blocks, list && "### Notes", list].filter(Boolean).join("\n\n")}\n`;
}

/** Short enough for a pull request. */
export function diffMarkdown(diff: Diff): string {
  return document(["## AgentProf diff", ...story(diff)], diff.notes);
}

export function checkMarkdown(result: CheckResult): string {
  const rows = result.budgets.map(({ budget, status, message }) => [
    asText(budget),
    status === "held" ? STATUS_WORDS[status] : `**${STATUS_WORDS[status]}**`,
    asText(message),
  ]);
  return document(
    [
      `## AgentProf check: ${checkHeadline(result)}`,
      table(["Budget", "Result", "Detail"], ["---", "---", "---"], rows),
      ...(result.diff ? story(result.diff) : []),
    ],
    result.notes,
  );
}
