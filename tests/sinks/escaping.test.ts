import { execFileSync } from "node:child_process";
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { shellWord } from "../../src/sinks/words/report.js";
import { needs } from "../support/needs.js";
import { Project } from "../support/project.js";
import { outputs, terminal } from "../support/reports.js";
import { retries } from "../support/run.js";

describe("text from a trace", () => {
  it.each([
    "<script>alert(1)</script><!--",
    "[click](https://example.com) ![x](y) www.example.com @octocat",
    "a | b \\| c\n\n# heading",
    "` <b>x</b> `` [a](b) ` *c* ~~d~~ &lt;",
    "\u001b[2J\u001b]0;title\u0007\u009b31m\u202e\r",
  ])("stays text: %j", async (name) => {
    const project = new Project({ project: { name } });
    const rows = retries(name, { cost: 1 }, { root: { type: "AGENT", name } });
    const report = await project.profile(rows, { reportId: "r", outputDir: "out" });
    const read = (file) => readFileSync(join(project.root, "out", file), "utf8");
    // The page's own script may be indented with tabs, depending on what compiled it.
    const unindented = (text) =>
      text.replace(/<script>.*<\/script>\n<\/body>/s, (script) => script.replace(/^\t+/gm, ""));
    for (const text of [...readdirSync(join(project.root, "out")).map(read), terminal(report)])
      expect(unindented(text).replaceAll("\n", "")).not.toMatch(/[\p{Cc}\u202e]/u);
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
