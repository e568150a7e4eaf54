import type { BudgetResult, CheckResult, Diff } from "../../model/baseline/baseline.js";
import { checkHeadline, consequenceOf, headline, STATUS_WORDS, sidesOf } from "../words/comparison.js";
import { diffTables } from "../words/comparison-tables.js";
import type { Screen, Style } from "./screen.js";

const ROWS = 10;
const STYLES: Record<BudgetResult["status"], Style> = { held: "green", broken: "red", unjudged: "yellow" };

function printNotes(screen: Screen, notes: readonly string[]): void {
  if (notes.length > 0) screen.heading("Notes");
  for (const note of notes) screen.paragraph(note, { lead: "  - " });
}

function printTables(screen: Screen, diff: Diff): void {
  for (const { title, columns, rows, note } of diffTables(diff, ROWS)) {
    const cells = rows.map((row) => row.cells);
    // In a CI log, a cause or a fix that was cut short could not be looked up.
    screen.heading(title).table(columns, cells, { indent: "  ", keepKeys: true });
    if (note) screen.paragraph(note, { lead: "  ", style: "dim" });
  }
}

export function printDiff(screen: Screen, diff: Diff): void {
  screen.heading(`${headline(diff)}.`).paragraph(`${sidesOf(diff)}. ${consequenceOf(diff)}`);
  printTables(screen, diff);
  printNotes(screen, diff.notes);
}

export function printCheck(screen: Screen, result: CheckResult): void {
  for (const { budget, status, message } of result.budgets)
    screen.line([STATUS_WORDS[status], STYLES[status]], `: ${budget}`).paragraph(message, { lead: "  " });
  if (result.diff && result.status !== "held") printTables(screen, result.diff);
  printNotes(screen, result.notes);
  screen.heading(`${checkHeadline(result)}.`);
}
