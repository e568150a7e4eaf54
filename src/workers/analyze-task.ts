import { closeSync, openSync, readSync } from "node:fs";
import { RowSet } from "../sinks/store/batch.js";
import { addFindings } from "../stages/analyze/findings.js";
import { loadPlugins } from "../stages/analyze/plugins.js";
import { selected } from "../stages/analyze/registry.js";
import { PriceList } from "../stages/normalize/prices.js";
import { addNormalizedRows } from "../stages/normalize/rows.js";
import { buildTrace } from "../stages/normalize/trace.js";
import type { PricingSettings } from "../workspace/config.js";
import type { JudgeTask, Partition, RowsResult, TraceTask } from "./messages.js";

export { loadPriceTable } from "../stages/normalize/prices.js";

let current: { signature: string; prices: PriceList } | undefined;

function pricesFor(settings: PricingSettings): PriceList {
  const signature = JSON.stringify(settings);
  if (current?.signature !== signature) current = { signature, prices: new PriceList(settings) };
  return current.prices;
}

/** Yields the parsed lines of one trace at a time. */
function* readTraces({ path, start, end }: Partition): Generator<unknown[]> {
  const bytes = Buffer.allocUnsafe(end - start);
  const fd = openSync(path, "r");
  try {
    readSync(fd, bytes, 0, bytes.length, start);
  } finally {
    closeSync(fd);
  }
  const text = bytes.toString();
  let key = "";
  let lines: unknown[] = [];
  for (let at = 0, lineEnd = 0; at < text.length; at = lineEnd + 1) {
    const tab = text.indexOf("\t", at);
    lineEnd = text.indexOf("\n", tab);
    const lineKey = text.slice(at, tab);
    if (lineKey !== key && lines.length > 0) {
      yield lines;
      lines = [];
    }
    key = lineKey;
    lines.push(JSON.parse(text.slice(tab + 1, lineEnd)));
  }
  if (lines.length > 0) yield lines;
}

export async function analyzeTraces({ partition, pricing, normalize, analyzers }: TraceTask): Promise<RowsResult> {
  await loadPlugins(analyzers.plugins?.modules ?? []);
  const rows = new RowSet();
  const prices = pricesFor(pricing);
  const chosen = selected(analyzers);
  for (const lines of readTraces(partition)) {
    const { trace, context } = buildTrace(lines, prices);
    if (normalize) addNormalizedRows(trace, context, rows);
    for (const [analyzer, settings] of chosen) {
      const findings = analyzer.inTrace?.(trace, settings, rows);
      if (findings?.length) addFindings(analyzer, findings, rows);
    }
  }
  return { batches: rows.encode() };
}

export function judgeRows({ partition, analyzers }: JudgeTask): RowsResult {
  const rows = new RowSet();
  for (const [analyzer, settings] of selected(analyzers)) {
    for (const lines of readTraces(partition))
      addFindings(analyzer, analyzer.acrossTraces?.judge(lines, settings) ?? [], rows);
  }
  return { batches: rows.encode() };
}
