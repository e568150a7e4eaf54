import { formatBytes, formatCompact, formatDuration, plural } from "../../model/format.js";
import type { IngestProgress, IngestSummary } from "../../model/ingest.js";

const REDRAW_MILLISECONDS = 100;
const BAR_CELLS = 16;

function rate(bytes: number, seconds: number): string {
  const megabytes = bytes / 1e6 / seconds;
  return `${megabytes.toFixed(megabytes < 10 ? 1 : 0)} MB/s`;
}

/** One line that redraws itself on a terminal. In a pipe it writes nothing. */
export class ProgressBar {
  private readonly started = performance.now();
  private drawn = 0;

  constructor(private readonly stream: NodeJS.WriteStream) {}

  readonly update = ({ bytes, totalBytes, spans }: IngestProgress): void => {
    const now = performance.now();
    if (now - this.drawn < REDRAW_MILLISECONDS) return;
    this.drawn = now;
    const elapsed = now - this.started;
    const parts = [formatBytes(bytes), rate(bytes, elapsed / 1000), `${formatCompact(spans)} spans`];
    if (totalBytes && bytes > 0) {
      const filled = Math.round(BAR_CELLS * Math.min(1, bytes / totalBytes));
      parts[0] = `${"█".repeat(filled)}${"░".repeat(BAR_CELLS - filled)} ${parts[0]} of ${formatBytes(totalBytes)}`;
      parts.push(`${formatDuration(Math.max(1000, (elapsed * (totalBytes - bytes)) / bytes))} left`);
    }
    this.show(parts.join("  "));
  };

  show(text: string): void {
    if (this.stream.isTTY) this.stream.write(`\r${text.slice(0, (this.stream.columns || 80) - 1)}\x1b[K`);
  }

  clear(): void {
    this.show("");
  }
}

export function throughputLine(summary: IngestSummary): string {
  const { span_count, file_count, bytes, seconds, unchanged_file_count, resumed_file_count, other_count } = summary;
  const skipped = unchanged_file_count > 0 ? `Skipped ${plural(unchanged_file_count, "unchanged file")}.` : "";
  if (file_count === 0) return skipped;
  const what =
    span_count === 0 && other_count > 0 ? plural(other_count, "trace or score record") : plural(span_count, "span");
  const line = `Ingested ${what} from ${plural(file_count, "file")} (${formatBytes(bytes)}) in ${formatDuration(seconds * 1000)}, ${rate(bytes, seconds)}.`;
  return [line, resumed_file_count > 0 && "Resumed an interrupted import.", skipped].filter(Boolean).join(" ");
}
