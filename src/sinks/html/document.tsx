import { hash } from "node:crypto";
import type { VNode } from "preact";
import { renderToString } from "preact-render-to-string";
import { clean } from "../words/text.js";

export interface PageParts {
  title: string;
  body: VNode;
  styles: readonly string[];
  /** Each runs in the browser from its own source text. */
  enhancers: readonly (() => void)[];
}

/** Escaping leaves control characters and direction marks, and a page may be printed to a terminal. */
function markup(node: VNode): string {
  return renderToString(node).split("\n").map(clean).join("\n");
}

/** One file that needs no network. All trace text passes through JSX, and none enters the script or the styles. */
export function renderPage({ title, body, styles, enhancers }: PageParts): string {
  const style = styles.join("").replace(/\s+/g, " ");
  const script = enhancers.map((enhance) => `(${enhance})();`).join("\n");
  // Only this script and this style sheet may run, and nothing may be fetched. Style attributes size the charts.
  const policy = [
    "default-src 'none'",
    `script-src 'sha256-${hash("sha256", script, "base64")}'`,
    `style-src 'sha256-${hash("sha256", style, "base64")}'`,
    "style-src-attr 'unsafe-inline'",
    "base-uri 'none'",
    "form-action 'none'",
  ].join("; ");
  return `<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="${policy}">
<meta name="viewport" content="width=device-width, initial-scale=1">
${markup(<title>{title}</title>)}
<style>${style}</style>
</head>
<body>
${markup(body)}
<script>${script}</script>
</body>
</html>
`;
}
