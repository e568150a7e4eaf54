import { clean } from "../words/text.js";

/** Makes trace text inert: no markup, table bar, link, bare address or mention. */
export function asText(text: string): string {
  return clean(text)
    .replace(/[\\`*[\]|~#]|(?<![a-z\d])_|_(?![a-z\d])|\$(?!\d)|:(?=\/\/)|(?<=www)\./gi, "\\$&")
    .replace(/[&<>]/g, (char) => ({ "&": "&amp;", "<": "&lt;", ">": "&gt;" })[char] as string)
    .replaceAll("@", "@&#8203;");
}

/** For text that starts a block, where it could open a list or be indented into code. */
export function opening(markdown: string): string {
  return markdown.trimStart().replace(/^(\d*)([-+=]|[.)](?= ))/, "$1\\$2");
}

export function table(header: string[], rule: string[], rows: string[][]): string {
  return [header, rule, ...rows].map((cells) => `| ${cells.join(" | ")} |`).join("\n");
}
