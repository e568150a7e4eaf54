import { cp, mkdir, mkdtemp, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { fileURLToPath, pathToFileURL } from "node:url";
import { demo } from "../src/index.js";
import { launchChromium } from "./chromium.js";
import { reportJsonSchema } from "./report-schema.js";

// Regenerates what docs/ holds of the report: its schema, the gallery's report, and the screenshots.

const DOCS = fileURLToPath(new URL("../../docs", import.meta.url));

async function takeScreenshots(html: string, folder: string): Promise<void> {
  await mkdir(folder, { recursive: true });
  const browser = await launchChromium();
  try {
    const page = await browser.newPage({ viewport: { width: 1200, height: 1000 }, deviceScaleFactor: 1.5 });
    await page.goto(pathToFileURL(html).href);
    await page.screenshot({ path: join(folder, "report.png") });
    await page.locator(".flame").screenshot({ path: join(folder, "flame-graph.png") });
  } finally {
    await browser.close();
  }
}

const root = await mkdtemp(join(tmpdir(), "agentprof-docs-"));
try {
  const { files } = await demo({ root, gallery: true });
  await rm(join(DOCS, "demo-report"), { recursive: true, force: true });
  await cp(dirname(files.html), join(DOCS, "demo-report"), { recursive: true });
  await writeFile(join(DOCS, "report.schema.json"), `${JSON.stringify(reportJsonSchema(), null, 2)}\n`);
  await takeScreenshots(files.html, join(DOCS, "images"));
} finally {
  await rm(root, { recursive: true, force: true });
}
