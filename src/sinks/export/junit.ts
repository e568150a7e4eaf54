import type { BudgetResult, CheckResult } from "../../model/baseline/baseline.js";
import { clean } from "../words/text.js";

/** XML cannot hold control characters, lone surrogates or the last two code units, even as references. */
function escaped(text: string): string {
  return clean(text)
    .replace(/[\p{Cs}\ufffe\uffff]/gu, "\ufffd")
    .replace(/[&<>"]/g, (char) => `&#${char.charCodeAt(0)};`);
}

/** A budget that could not be judged is an error rather than a skip, which CI would show as a pass. */
const ELEMENTS: Record<BudgetResult["status"], string> = { held: "system-out", broken: "failure", unjudged: "error" };

function testCase({ budget, status, message }: BudgetResult): string {
  const [element, text] = [ELEMENTS[status], escaped(message)];
  return `    <testcase classname="agentprof.budgets" name="${escaped(budget)}">
      <${element}${status === "held" ? "" : ` message="${text}"`}>${text}</${element}>
    </testcase>`;
}

export function renderJunit({ budgets }: CheckResult): string {
  const count = (status: BudgetResult["status"]): number => budgets.filter((budget) => budget.status === status).length;
  const totals = `name="agentprof check" tests="${budgets.length}" failures="${count("broken")}" errors="${count("unjudged")}"`;
  return `<?xml version="1.0" encoding="UTF-8"?>
<testsuites ${totals}>
  <testsuite ${totals} skipped="0">
${budgets.map(testCase).join("\n")}
  </testsuite>
</testsuites>
`;
}
