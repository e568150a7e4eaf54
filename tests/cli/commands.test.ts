import { chmodSync, existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test, vi } from "vitest";
import { STORY_CONTRACTS, storyRows } from "../../src/demo/story.js";
import { needs } from "../support/needs.js";
import { inputFile, jsonl, Project } from "../support/project.js";
import { run } from "../support/run.js";

describe("the step-by-step commands", () => {
  const project = new Project();
  const kinds = () => project.json(["report", "generate", "--report-id", "r.1"]).summary.issues_by_kind;

  test("init and doctor", () => {
    expect(project.run(["doctor"]).status).toBe(2);
    expect(project.json(["init"]).config_written).toBe(true);
    expect(project.json(["doctor"]).checks.map(({ name, ok }) => [name, ok])).toEqual(
      ["config", "folders", "store", "hash_key"].map((name) => [name, true]),
    );
    project.configure("broken: [");
    expect(project.json(["init", "--force"]).config_written).toBe(true);
    project.configure({ project: { name: "shop" }, analyzers: { spec_violations: { contracts: STORY_CONTRACTS } } });
    expect(project.json(["init"]).config_written).toBe(false);
  });

  test("import and normalize", () => {
    const file = inputFile(JSON.stringify({ data: storyRows() }), "observations.json");
    const imported = project.json(["import", "langfuse-export", "--observations", file, "--format", "json"]);
    expect(imported).toMatchObject({ span_count: 9, bytes: readFileSync(file).length, seconds: expect.any(Number) });
    const { audit } = project.json(["normalize", "--source", "langfuse"]);
    expect(audit.coverage).toEqual({ parent_links: 1, status: 1, cost: 1, tokens: 1, model: 1, io_hashes: 1 });
  });

  test("each analyzer replaces only its own results, and keeps its options", () => {
    expect(project.json(["analyze", "retry-loops"]).claimed_cost_usd).toBe("0.006000000");
    expect(project.json(["analyze", "spec-violations"]).claimed_cost_usd).toBe("0.012000000");
    expect(project.json(["analyze", "multi-agent-waste", "--baseline-ratio", "0.25"]).claimed_cost_usd).toBe(
      "0.063000000",
    );
    expect(project.json(["analyze", "multi-agent-waste", "--min-overhead", "0.05"]).issue_count).toBe(0);
    expect(project.json(["analyze", "multi-agent-waste", "--min-agents", "4"]).issue_count).toBe(0);
    expect(project.json(["analyze", "retry-loops", "--min-attempts", "3"]).issue_count).toBe(0);
    expect(kinds()).toEqual({ spec_violation: 2 });

    project.json(["ingest", inputFile(run({}, (r) => [1, 2, 3].map(() => r.tool("get", {}, { error: "boom" }))))]);
    expect(kinds()).toEqual({ retry_loop: 1, spec_violation: 2 });
  });

  test("cost ledger", () => {
    project.json(["analyze"]);
    const { waterfall, total_cost_usd } = project.json(["cost", "ledger"]);
    expect(total_cost_usd).toBe("0.102000000");
    expect(Object.fromEntries(waterfall.map(({ cost_type, amount_usd }) => [cost_type, Number(amount_usd)]))).toEqual({
      successful_span_cost: 0.084,
      failed_span_cost: 0.018,
      unknown_span_cost: 0,
      estimated_multi_agent_overhead: 0.042,
      wasted_spec_violation_cost: 0.012,
      wasted_retry_cost: 0.006,
    });
  });

  test("report generate, list and show", () => {
    project.json(["report", "generate", "--report-id", "weekly", "--output-dir", "out", "--all"]);
    expect(project.json(["report", "list"]).reports.map(({ report_id }) => report_id)).toEqual(["weekly", "r.1"]);
    expect(project.run(["report", "show", "weekly"]).stdout).toBe(
      readFileSync(join(project.root, "out/weekly.md"), "utf8"),
    );
    const report = JSON.parse(project.run(["report", "show", "weekly", "--format", "json"]).stdout);
    const has = (object, keys) => expect(Object.keys(object)).toEqual(expect.arrayContaining(keys.split(" ")));
    has(report, "report_id project generated_at summary fixes issues cost_ledger");
    has(
      report.summary,
      "generated_at issue_count evidence_count cost_entry_count affected_trace_count affected_span_count issues_by_kind issues_by_severity total_wasted_cost_usd total_potential_savings_usd costs_by_type_usd span_count trace_count total_cost_usd wasted_by_basis_usd",
    );
    has(
      report.issues[0],
      "issue_id kind title severity confidence first_seen last_seen affected_traces affected_spans total_cost_usd wasted_cost_usd potential_savings_usd recommendation recommended_tests evidence",
    );
    has(report.issues[0].evidence[0], "trace_id span_id evidence_type message attributes");
    has(report.cost_ledger[0], "trace_id span_id issue_id cost_type amount_usd attribution_method confidence");
    expect([report.project, report.issues.length, report.cost_ledger.length]).toEqual([
      "shop",
      report.summary.issue_count,
      report.summary.cost_entry_count,
    ]);
    expect(existsSync(join(project.root, "out", report.summary.artifacts.multi_agent_waste_svg))).toBe(true);
  });

  test("store stats counts what the tables hold, and reset needs --yes", async () => {
    const { tables } = project.json(["store", "stats"]);
    for (const [table, rows] of Object.entries(tables))
      expect(await project.sql(`SELECT count(*) AS rows FROM ${table}`), table).toEqual([{ rows }]);
    expect(project.run(["store", "reset"]).status).toBe(2);
    expect(project.json(["store", "stats"]).tables.raw_spans).toBe(13);
    project.json(["store", "reset", "--yes"]);
    expect(new Set(Object.values(project.json(["store", "stats"]).tables))).toEqual(new Set([0]));
  });
});

test("profile reads standard input, and --open starts the browser on the report", needs("/bin/sh"), async () => {
  const project = new Project();
  const browser = inputFile(`#!/bin/sh\necho "$1" > opened\n`, "browser");
  chmodSync(browser, 0o755);
  const { files, fixes } = project.json(["profile", "-", "--open"], {
    input: jsonl(storyRows()),
    env: { BROWSER: browser },
  });
  expect(fixes.at(-1).basis).toBe("assumed");
  await vi.waitFor(() => expect(readFileSync(join(project.root, "opened"), "utf8")).toBe(`${files.html}\n`), 10_000);
});
