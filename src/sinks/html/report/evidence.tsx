import type { VNode } from "preact";
import { formatCount, formatDuration, formatUsd, plural } from "../../../model/format.js";
import type { Example, ExampleSpan } from "../../../model/report/report.js";
import { fraction, isPositive, NO_VALUE, shellWord, usdOrDash } from "../../words/report.js";
import { Command, type DataColumn, DataTable, Legend, minuteOf, shortName, Track } from "./parts.js";

const MAX_INDENT = 6;
/** Keeps an instant visible. */
const LEAST_SIZE = 0.004;

function startOf(span: ExampleSpan): number {
  return span.start_ms ?? 0;
}

function endOf(span: ExampleSpan): number {
  return startOf(span) + (span.duration_ms ?? 0);
}

/** The stretch of the run to draw. When only a window is shown, the ancestors that outlast it are cut off. */
function stretchOf({ spans, span_count }: Example): [from: number, to: number] {
  const isInnermost = (span: ExampleSpan, index: number): boolean => (spans[index + 1]?.depth ?? 0) <= span.depth;
  const framed = spans.length < span_count ? spans.filter(isInnermost) : spans;
  return [Math.min(...framed.map(startOf)), Math.max(...framed.map(endOf))];
}

function Timeline({ example }: { example: Example }): VNode {
  const [from, to] = stretchOf(example);
  const place = (time: number): number => Math.min(1, Math.max(0, fraction(time - from, to - from)));
  const name = (span: ExampleSpan): VNode => (
    <span class="span" style={{ paddingLeft: `${Math.min(span.depth, MAX_INDENT) * 12}px` }} title={span.span_id}>
      {span.marked ? <mark>{shortName(span.name)}</mark> : shortName(span.name)} <span class="note">{span.kind}</span>
      {span.failed && <b class="failure"> error</b>}
    </span>
  );
  const bar = (span: ExampleSpan): VNode => {
    const size = Math.max(LEAST_SIZE, place(endOf(span)) - place(startOf(span)));
    const tone = span.marked ? "waste" : span.failed ? "failure" : "light";
    return <Track offset={Math.min(place(startOf(span)), 1 - size)} parts={[{ size, tone }]} />;
  };
  const amount = (title: string, usd: (span: ExampleSpan) => string | null): DataColumn<ExampleSpan>[] =>
    example.spans.some((span) => isPositive(usd(span) ?? "0")) ? [{ title, cell: (span) => usdOrDash(usd(span)) }] : [];
  const times: DataColumn<ExampleSpan>[] = [
    { title: formatDuration(to - from) + (from > 0 ? ` from +${formatDuration(from)}` : ""), cell: bar, isText: true },
    { title: "Took", cell: ({ duration_ms }) => (duration_ms === null ? NO_VALUE : formatDuration(duration_ms)) },
  ];
  const columns: DataColumn<ExampleSpan>[] = [
    { title: "Span", cell: name, isText: true },
    ...(example.started_at === null ? [] : times),
    ...amount("Cost", ({ cost_usd }) => cost_usd),
    ...amount("Waste", ({ claimed_cost_usd }) => claimed_cost_usd),
  ];
  return (
    <div class="timeline">
      <DataTable columns={columns} rows={example.spans} />
    </div>
  );
}

function Proof({ evidence }: Pick<Example, "evidence">): VNode {
  return (
    <ul class="proof">
      {evidence.map((item, index) => (
        <li>
          {item.message} <span class="note">Span {item.span_id}</span>
          {(["input", "output"] as const).map((side) => {
            const preview = item[`${side}_preview`];
            const isRepeat = preview === evidence[index - 1]?.[`${side}_preview`];
            return (
              preview && (
                <div class="preview">
                  <span class="note">{side}</span>
                  {isRepeat ? <span class="note">the same as above</span> : <samp>{preview}</samp>}
                </div>
              )
            );
          })}
        </li>
      ))}
    </ul>
  );
}

export function ExampleRun({ example }: { example: Example }): VNode {
  const { trace_id, spans, span_count, cost_usd, omitted_evidence } = example;
  return (
    <details class="example" id={example.issue_id}>
      <summary>
        <span>{example.title}</span>
        <span class="note">
          {example.started_at !== null && `${minuteOf(example.started_at)} · `}
          {plural(span_count, "span")}
          {cost_usd !== null && ` · run cost ${formatUsd(cost_usd)}`}
        </span>
      </summary>
      <div class="run">
        <Timeline example={example} />
        {example.started_at !== null && <Legend items={[["waste", "Part of this issue"]]} />}
        {spans.length < span_count && (
          <p class="note">
            Showing {formatCount(spans.length)} of {plural(span_count, "span")}, around the first that are marked.
          </p>
        )}
        <Proof evidence={example.evidence} />
        {omitted_evidence > 0 && <p class="note">And {formatCount(omitted_evidence)} more.</p>}
        <Command line={`agentprof show ${trace_id.startsWith("-") ? "-- " : ""}${shellWord(trace_id)}`} />
      </div>
    </details>
  );
}
