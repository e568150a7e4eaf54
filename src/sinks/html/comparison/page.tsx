import type { VNode } from "preact";
import type { Diff } from "../../../model/baseline/baseline.js";
import { consequenceOf, headline, sidesOf } from "../../words/comparison.js";
import { type DiffTable, diffTables } from "../../words/comparison-tables.js";
import { enhanceFlame } from "../browser/flame.js";
import { enhancePage } from "../browser/page.js";
import { renderPage } from "../document.js";
import { Card, DataTable } from "../report/parts.js";
import { CHART_STYLES } from "../styles/charts.js";
import { PAGE_STYLES, PRINT_STYLES } from "../styles/page.js";
import { DIFF_FLAME_STYLES, DiffFlame } from "./flame.js";

const ROWS = 200;
/** The column that says how a row changed. */
const TONED = new Set(["Change", "Verdict", "Status"]);

const STYLES = `
.worse { color: var(--waste-ink); font-weight: 600 }
.better { color: var(--link); font-weight: 600 }
td:first-child { width: 40% }
td + td { white-space: nowrap }`;

function TableCard({ table: { title, columns, rows, note } }: { table: DiffTable }): VNode {
  return (
    <Card title={title} note={note}>
      <DataTable
        rows={rows}
        columns={columns.map((column, index) => ({
          title: column.title,
          isText: column.align !== "right",
          cell: ({ cells, tone }) =>
            TONED.has(column.title) ? <span class={tone}>{cells[index]}</span> : cells[index],
        }))}
      />
    </Card>
  );
}

function Body({ diff }: { diff: Diff }): VNode {
  return (
    <>
      <header>
        <span class="brand clip">
          <b>AgentProf</b> diff
        </span>
        <button type="button" class="scripted" id="theme" aria-label="Switch between light and dark">
          ◐
        </button>
      </header>
      <main>
        <section>
          <p class="note">{sidesOf(diff)}</p>
          <h1>{headline(diff)}</h1>
          <p class="lead">{consequenceOf(diff)}</p>
          {diff.flame.children.length > 0 && <DiffFlame flame={diff.flame} />}
          {diffTables(diff, ROWS).map((table) => (
            <TableCard table={table} />
          ))}
          {diff.notes.length > 0 && (
            <Card title="Notes">
              <ul class="notes">
                {diff.notes.map((note) => (
                  <li>{note}</li>
                ))}
              </ul>
            </Card>
          )}
        </section>
      </main>
    </>
  );
}

export function diffHtml(diff: Diff): string {
  return renderPage({
    title: `AgentProf diff: ${diff.before.name} to ${diff.after.name}`,
    body: <Body diff={diff} />,
    styles: [PAGE_STYLES, CHART_STYLES, DIFF_FLAME_STYLES, STYLES, PRINT_STYLES],
    enhancers: [enhancePage, enhanceFlame],
  });
}
