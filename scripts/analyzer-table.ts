import { ANALYZERS } from "../src/stages/analyze/registry.js";

const TABLE = /^\| Section \| Finds \|.*\n(?:\|.*\n)+/m;

/** The page with its table of analyzers as the registry has them now. */
export function withAnalyzerTable(page: string): string {
  const rows = ANALYZERS.map(({ key, help, options }) => {
    const keys = Object.entries(options).map(([name, option]) => {
      const value = Array.isArray(option.default) ? "[]" : option.default;
      const others = option.choices ? ` (or \`${option.choices.slice(1).join("`, `")}\`)` : "";
      return `\`${name}: ${value}\`${others}. ${option.help}`;
    });
    return `| \`${key}\` | ${help} | ${keys.join("<br>")} |\n`;
  });
  return page.replace(TABLE, () => `| Section | Finds | Keys and defaults |\n|---|---|---|\n${rows.join("")}`);
}
