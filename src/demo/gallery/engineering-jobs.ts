// The coding agent, the release manager and the SQL analyst.
import type { Chat } from "./chat.js";
import { type Job, lookAlike } from "./job.js";
import { GPT_41, SONNET } from "./prices.js";
import { message } from "./prompt.js";
import { defineRole, type RoleSpec } from "./role.js";

const CODE = ["parser", "request handler", "migration", "unit test", "config loader", "queue", "router", "schema"];
const DATA = ["revenue", "signups", "sessions table", "cohort", "weekly total", "join key", "forecast", "margin"];

const coder = defineRole({
  agent: "coder",
  callName: "next_edit",
  model: SONNET,
  topic: CODE,
  purpose: "You are a coding agent who makes small, tested changes to a TypeScript service.",
  request: "Please make this change and open a pull request.",
  tokens: { system: 500, request: 80, reply: 700, result: 420, toolDescription: 40 },
  tools: {
    search_code: { parameters: ["query"] },
    read_file: { parameters: ["path"] },
    edit_file: { parameters: ["path", "patch"] },
    run_tests: { parameters: ["filter"] },
    create_pull_request: { parameters: ["summary"], returns: ["pull_id"] },
    get_build_status: { parameters: ["build_id"], use: "rare" },
    create_wiki_page: { parameters: ["title", "body"], use: "never" },
    list_calendar_events: { parameters: ["from", "until"], use: "never" },
    export_design_frame: { parameters: ["frame_id", "format"], use: "never" },
    take_screenshot: { parameters: ["url", "viewport"], use: "never" },
  },
});

function readFileTwice(chat: Chat): void {
  const read = chat.step("read_file", 900);
  chat.use(read);
  chat.use("search_code");
  const alongside = chat.run.random.chance(0.3) ? [{ tool: "get_build_status" }] : [];
  chat.mark("duplicate_call", chat.use(read, ...alongside));
  chat.use("edit_file");
  chat.reply();
}

function pollBuild(chat: Chat): void {
  chat.use("create_pull_request");
  for (const status of ["running", "running", "running", "passed"]) {
    chat.run.wait(30);
    chat.use({ tool: "get_build_status", result: { status } });
  }
  chat.reply();
}

function testAgainAfterEdit(chat: Chat): void {
  const tests = { ...chat.step("run_tests"), result: { summary: "48 tests passed" } };
  chat.use(tests);
  chat.use("edit_file");
  chat.use(tests);
  chat.reply();
}

// The tools and system prompt are too short to cache alone, so no other run can keep part of a paused one warm.
const releaseManager = defineRole({
  agent: "release_manager",
  callName: "plan_rollout",
  model: SONNET,
  topic: CODE,
  purpose: "You roll out releases, and wait for a person's approval before each one.",
  request: "Roll out the release described here.",
  tokens: { system: 300, request: 1500, reply: 300, result: 900 },
  tools: {
    get_changelog: { parameters: ["release_id"] },
    request_approval: { parameters: ["release_id", "summary"] },
    deploy_release: { parameters: ["release_id"] },
  },
  cacheFault: "expiry",
});

function waitForApproval(chat: Chat): void {
  chat.use(chat.step("get_changelog", 2500));
  chat.use({ tool: "request_approval", result: { decision: "approved" }, seconds: 60 * chat.run.random.int(7, 45) });
  chat.use("deploy_release");
  chat.reply();
}

const ANALYST = { agent: "sql_analyst", model: GPT_41, topic: DATA, costExport: "total" } satisfies Partial<RoleSpec>;

const queryWriter = defineRole({
  ...ANALYST,
  callName: "write_query",
  purpose: "You answer business questions with read-only SQL on the warehouse.",
  request: "Can you pull these numbers for me?",
  tokens: { system: 1300, request: 40, reply: 200, result: 200, toolDescription: 60 },
  tools: {
    list_tables: { parameters: ["filter"] },
    describe_table: { parameters: ["table"] },
    search_metrics: { parameters: ["query"] },
    get_sample_rows: { parameters: ["table"] },
    explain_query: { parameters: ["sql"] },
    run_query: { parameters: ["sql"] },
  },
  cacheFault: "reordered_tools",
});

const explorer = defineRole({
  ...ANALYST,
  callName: "explore_data",
  purpose: "You explore a dataset step by step and report what stands out.",
  request: "Find out why this metric moved.",
  tokens: { system: 1300, request: 60, reply: 400, result: 900 },
  tools: { get_table_profile: { parameters: ["table"] }, query_warehouse: { parameters: ["sql"] } },
  cacheFault: "edited_history",
});

function clearFirstResult(chat: Chat): void {
  const { result } = chat.use(chat.step("get_table_profile", 120));
  for (let query = 0; query < 4; query++)
    chat.use({ tool: "query_warehouse", args: { sql: `SELECT * FROM weekly_totals WHERE week = ${40 + query}` } });
  const stub = message("tool", "[cleared to save space]", { answers: result.answers });
  chat.history[chat.history.indexOf(result)] = { ...stub, mended: { key: result.key, volatileTokens: stub.tokens } };
  chat.reply();
}

export const ENGINEERING_JOBS: Job[] = [
  {
    role: coder,
    routineRuns: 110,
    scenarios: [
      { runs: 16, script: readFileTwice },
      lookAlike("duplicate_call", "a status is polled until it changes", 4, pollBuild),
      lookAlike("duplicate_call", "the tests run again after an edit", 4, testAgainAfterEdit),
    ],
  },
  { role: releaseManager, routineRuns: 8, scenarios: [{ runs: 16, script: waitForApproval }] },
  { role: queryWriter, routineRuns: 40, scenarios: [] },
  { role: explorer, routineRuns: 30, scenarios: [{ runs: 14, script: clearFirstResult }] },
];
