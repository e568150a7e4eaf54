import type { Column } from "../words/columns.js";
import { clean, pad, truncate, width, wrap } from "../words/text.js";

const STYLES = { plain: 0, bold: 1, dim: 2, red: 31, green: 32, yellow: 33, cyan: 36 } as const;

export type Style = keyof typeof STYLES;

const DEFAULT_COLUMNS = 80;
const MAX_COLUMNS = 110;
const GAP = "  ";

/** Lays out text for a terminal or a pipe. Whatever it is given is cleaned, so trace text stays text. */
export class Screen {
  readonly columns: number;
  private readonly colour: boolean;
  private readonly lines: string[] = [];

  constructor(stream: Partial<Pick<NodeJS.WriteStream, "isTTY" | "columns">>, env: NodeJS.ProcessEnv = process.env) {
    this.columns = Math.max(40, Math.min(MAX_COLUMNS, (stream.isTTY && stream.columns) || DEFAULT_COLUMNS));
    this.colour = stream.isTTY === true && !env.NO_COLOR && env.TERM !== "dumb";
  }

  private paint(text: string, style: Style): string {
    return this.colour && style !== "plain" && text !== "" ? `\x1b[${STYLES[style]}m${text}\x1b[0m` : text;
  }

  /** One line, never wrapped, from pieces that each have a style. */
  line(...pieces: (string | [string, Style])[]): this {
    this.lines.push(
      pieces
        .map((piece) => (typeof piece === "string" ? clean(piece) : this.paint(clean(piece[0]), piece[1])))
        .join(""),
    );
    return this;
  }

  /** At most one empty line, and none at the top. */
  gap(): this {
    if (this.lines.at(-1)) this.lines.push("");
    return this;
  }

  heading(text: string): this {
    return this.gap().paragraph(text, { style: "bold" });
  }

  /** `lead` starts the first line, and the others are indented to match. */
  paragraph(text: string, { lead = "", style = "plain" }: { lead?: string; style?: Style } = {}): this {
    wrap(clean(text), this.columns - width(lead)).forEach((line, index) => {
      this.line([index === 0 ? lead : " ".repeat(width(lead)), "dim"], [line, style]);
    });
    return this;
  }

  /** The first column gives way when the table is too wide, unless `keepKeys` says that its ids are needed whole. */
  table(
    columns: readonly Column[],
    rows: readonly (readonly string[])[],
    { indent = "", keepKeys = false } = {},
  ): this {
    const hasHeader = columns.some(({ title }) => title !== "");
    const cells = [...(hasHeader ? [columns.map(({ title }) => title)] : []), ...rows].map((row) => row.map(clean));
    const widths = columns.map((_, index) => cells.reduce((most, row) => Math.max(most, width(row[index] ?? "")), 0));
    const excess = indent.length + widths.reduce((sum, size) => sum + size + GAP.length, -GAP.length) - this.columns;
    if (excess > 0 && !keepKeys)
      widths[0] = Math.max(Math.min(12, widths[0] as number), (widths[0] as number) - excess);
    cells.forEach((row, index) => {
      const text = row
        .map((cell, at) => pad(truncate(cell, widths[at] as number), widths[at] as number, columns[at]?.align))
        .join(GAP);
      this.line(indent, [text.trimEnd(), hasHeader && index === 0 ? "dim" : "plain"]);
    });
    return this;
  }

  toString(): string {
    return this.lines.map((line) => `${line}\n`).join("");
  }
}
