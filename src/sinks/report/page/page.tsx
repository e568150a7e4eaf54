import { renderToString } from "preact-render-to-string";
import type { Report } from "../../../stages/report/model.js";
import { clean } from "../../terminal/text.js";
import { extentOf, headline, worth } from "../words.js";

export function renderHtml(report: Report): string {
  const page = (
    <html lang="en">
      <head>
        <meta charset="utf-8" />
        <title>AgentProf report: {report.project}</title>
      </head>
      <body>
        <h1>{headline(report)}</h1>
        <p>{extentOf(report.summary)}</p>
        {report.fixes.map((fix) => (
          <section id={fix.fix_id}>
            <h2>
              {worth(fix).usd} {fix.title}
            </h2>
            <p>{fix.cause}</p>
            <p>{fix.recommendation}</p>
          </section>
        ))}
      </body>
    </html>
  );
  return `<!doctype html>\n${clean(renderToString(page))}\n`;
}
