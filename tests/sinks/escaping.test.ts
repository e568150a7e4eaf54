import { execFileSync } from "node:child_process";
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { renderDocuments } from "../../src/sinks/report/documents.js";
import { shellWord } from "../../src/sinks/report/words.js";
import { printReport } from "../../src/sinks/terminal/report.js";
import { Screen } from "../../src/sinks/terminal/screen.js";
import { needs } from "../support/needs.js";
import { inputFile, Project } from "../support/project.js";
import { run } from "../support/run.js";

function terminal(report, stream = {}, env = {}) {
  const screen = new Screen(stream, env);
  printReport(screen, report);
  return String(screen);
}

/** The Markdown, the page's visible text, and the terminal summary. */
function outputs(report) {
  const [[, markdown], [, html]] = renderDocuments(report);
  const page = html.slice(html.indexOf("<body>"), html.indexOf("<script>")).replace(/<[^>]+>/g, "");
  expect(html).not.toMatch(/NaN|Infinity|>undefined|\[object/);
  return [markdown, page, terminal(report).replace(/\s+/g, " ")];
}

const retries = (name = "lookup", fields = {}, options = {}) =>
  run(options, (agent) => {
    for (const _ of [1, 2]) agent.tool(name, { name }, { error: name, ...fields });
  });

describe("text from a trace", () => {
  it.each([
    "<script>alert(1)</script><!--",
    "[click](https://example.com) ![x](y) www.example.com @octocat",
    "a | b \\| c\n\n# heading",
    "` <b>x</b> `` [a](b) ` *c* ~~d~~ &lt;",
    "\u001b[2J\u001b]0;title\u0007\u009b31m\u202e\r",
  ])("stays text: %j", (name) => {
    const project = new Project({ project: { name } });
    const rows = retries(name, { cost: 1 }, { root: { type: "AGENT", name } });
    // Through the build, because the page's script is compiled source text, which vitest would indent with tabs.
    const report = project.json(["profile", inputFile(rows), "--report-id", "r", "--output-dir", "out"]);
    const read = (file) => readFileSync(join(project.root, "out", file), "utf8");
    for (const text of [...readdirSync(join(project.root, "out")).map(read), terminal(report)])
      expect(text.replaceAll("\n", "")).not.toMatch(/[\p{Cc}\u202e]/u);
    expect(read("r.html").match(/<script|<!--|<b>x/g)).toEqual(["<script"]);

    const live = read("r.md")
      .replace("![Cost waterfall](r-waterfall.svg)", "")
      .replace(/\\[^\w\s]/g, "");
    expect(live).not.toMatch(/[<[\]~]|:\/\/|www\.|@\w|^# heading|\*c/m);
    const row = live.split("\n").find((line) => line.startsWith("| 1 |"));
    expect(row.split("|").length).toBe(7);
  });

  it.each(["plain-1", "two words", "it's $HOME `id` $(id); *", "a\tb\n\u202e'\\n", "é", ""])(
    "reaches a command as one argument: %j",
    needs("bash"),
    (id) => {
      expect(shellWord(id)).not.toMatch(/[\p{Cc}\p{Cf}]/u);
      expect(execFileSync("bash", ["-c", `printf '[%s]' ${shellWord(id)}`], { encoding: "utf8" })).toBe(`[${id}]`);
    },
  );

  it("is quoted in the command under an example", async () => {
    const [, page] = outputs(await new Project().profile(retries("lookup", {}, { id: "run 1; ls" })));
    expect(page).toContain("agentprof show 'run 1; ls'");
  });
});

describe("every output makes sense of", () => {
  it("a filter that matches nothing", async () => {
    for (const text of outputs(await new Project().profile(retries(), { release: "none" }))) {
      expect(text).toContain("There are no spans to report on");
      expect(text).toContain("No run matches the filter");
      expect(text).not.toContain("$");
    }
  });

  it("traces without costs", async () => {
    for (const text of outputs(await new Project().profile(retries()))) {
      expect(text).toContain("These traces record no cost");
      expect(text).toContain("Stop retrying");
      expect(text).not.toContain("$");
    }
  });

  it("calls that cannot be priced", async () => {
    const rows = run({}, (agent) => agent.model({ model: "in-house" }));
    for (const text of outputs(await new Project().profile(rows))) {
      expect(text).toContain("No call could be priced");
      expect(text).not.toContain("$");
    }
  });

  it("traces without waste", async () => {
    for (const text of outputs(await new Project().profile(run({}, (agent) => agent.model({ cost: 2 }))))) {
      expect(text).toContain("No known pattern found");
      expect(text).toContain("$2.00");
      expect(text).not.toContain("Fix first");
    }
  });

  it("a failure that cost nothing", async () => {
    const report = await new Project().profile([...retries(), ...run({}, (agent) => agent.model({ cost: 2 }))]);
    for (const item of [...report.fixes, ...report.kinds]) item.kind = "unsafe_write_action";
    for (const text of outputs(report)) {
      expect(text).toContain("no direct cost");
      expect(text).not.toContain("measured waste");
    }
  });
});

describe("the charts", () => {
  it("are linked from the Markdown, and go when a new report with that id has none", async () => {
    const project = new Project();
    const options = { reportId: "r", outputDir: "out" };
    const files = () => readdirSync(join(project.root, "out")).sort();
    const rows = run({}, (root) => {
      for (const name of ["a", "b"]) root.model({ parent: root.span({ type: "AGENT", name }), cost: 1 });
    });
    const { multi_agent } = await project.profile(rows, options);
    expect(multi_agent).toMatchObject([{ agent_count: 3, cost_usd: "2.000000000", baseline_usd: "1.000000000" }]);
    const linked = readFileSync(join(project.root, "out/r.md"), "utf8").match(/[\w-]+\.svg/g);
    expect(linked.sort()).toEqual(["r-multi-agent-waste.svg", "r-waterfall.svg"]);
    expect(files()).toEqual([...linked, "r.html", "r.json", "r.md"]);
    await project.profile(rows, { ...options, release: "none" });
    expect(files()).toEqual(["r.html", "r.json", "r.md"]);
  });
});

describe("the terminal summary", () => {
  it("fits 80 columns, lines up its amounts, and has colour only on a terminal that wants it", async () => {
    const report = await new Project().profile([
      ...retries("x".repeat(150), { cost: 1200 }),
      ...retries("lookup", { cost: 0.0123 }),
    ]);
    const plain = terminal(report);
    expect(Math.max(...plain.split("\n").map(({ length }) => length))).toBeLessThanOrEqual(80);
    expect(plain).toContain(" 1. $1,200.00    Stop");
    expect(plain).toContain(" 2.     $0.0123  Stop");
    expect(terminal(report, { isTTY: true, columns: 80 })).toContain("\u001b[1m");
    expect(terminal(report, { isTTY: true, columns: 80 }, { NO_COLOR: "1" })).toBe(plain);
  });
});
