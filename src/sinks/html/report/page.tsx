import type { VNode } from "preact";
import type { ReportView } from "../../../model/report/report.js";
import { isPositive } from "../../words/report.js";
import { enhanceFlame } from "../browser/flame.js";
import { enhancePage } from "../browser/page.js";
import { renderPage } from "../document.js";
import { CHART_STYLES } from "../styles/charts.js";
import { FIX_STYLES } from "../styles/fixes.js";
import { PAGE_STYLES, PRINT_STYLES } from "../styles/page.js";
import { Trust } from "./audit.js";
import { Fixes } from "./fixes.js";
import { Flame, hasFlame } from "./flame.js";
import { Overview } from "./overview.js";
import { minuteOf } from "./parts.js";
import { Context, Spend } from "./spend.js";
import { isActive, Kinds, Tables } from "./tables.js";

interface Section {
  id: string;
  link: string;
  title: string;
  Content: (props: { report: ReportView }) => VNode;
  applies: (report: ReportView) => boolean;
}

const SECTIONS: readonly Section[] = [
  { id: "fixes", link: "Fixes", title: "Fix first", Content: Fixes, applies: ({ fixes }) => fixes.length > 0 },
  { id: "flame", link: "Flame graph", title: "Where it goes", Content: Flame, applies: hasFlame },
  {
    id: "spend",
    link: "Spend",
    title: "Spend and waste",
    Content: Spend,
    applies: ({ summary }) => isPositive(summary.total_cost_usd),
  },
  {
    id: "context",
    link: "Context",
    title: "What fills the context",
    Content: Context,
    applies: ({ summary }) => summary.tokens.total > 0,
  },
  {
    id: "kinds",
    link: "Findings",
    title: "Findings by type",
    Content: Kinds,
    applies: ({ summary }) => summary.span_count > 0 && summary.analyzers.length > 0,
  },
  {
    id: "tables",
    link: "Tables",
    title: "Models, agents and tools",
    Content: Tables,
    applies: ({ tables }) => Object.values(tables).some(({ rows }) => rows.some(isActive)),
  },
  {
    id: "audit",
    link: "Audit",
    title: "How far to trust this",
    Content: Trust,
    applies: ({ summary, audit }) => summary.span_count > 0 || audit.notes.length > 0,
  },
];

function Body({ report }: { report: ReportView }): VNode {
  const sections = SECTIONS.filter(({ applies }) => applies(report));
  return (
    <>
      <header>
        <a class="brand clip" href="#overview">
          <b>AgentProf</b> {report.project !== "agentprof" && report.project}
        </a>
        <nav aria-label="Sections">
          {sections.map(({ id, link }) => (
            <a href={`#${id}`}>{link}</a>
          ))}
        </nav>
        <button type="button" class="scripted" id="theme" aria-label="Switch between light and dark">
          ◐
        </button>
      </header>
      <main>
        <Overview report={report} />
        {sections.map(({ id, title, Content }) => (
          <section id={id}>
            <h2>{title}</h2>
            <Content report={report} />
          </section>
        ))}
      </main>
      <footer class="note">
        Report {report.report_id}, generated {minuteOf(report.generated_at)}.
      </footer>
    </>
  );
}

export function renderHtml(report: ReportView): string {
  return renderPage({
    title: `AgentProf report: ${report.project}`,
    body: <Body report={report} />,
    styles: [PAGE_STYLES, FIX_STYLES, CHART_STYLES, PRINT_STYLES],
    enhancers: [enhancePage, enhanceFlame],
  });
}
