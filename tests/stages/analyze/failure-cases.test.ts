import { beforeAll, describe, expect, test } from "vitest";
import { analyzeRun, ingest } from "../../../src/index.js";
import { inputFile, Project } from "../../support/project.js";
import { run } from "../../support/run.js";

describe("other cases", () => {
  const say = (r, content) => r.model({ output: { role: "assistant", content } });
  const tools = [
    {
      name: "book",
      input_schema: { required: ["seat"], properties: { seat: { type: "integer" }, cabin: { enum: ["economy"] } } },
    },
  ];
  const asks = (r, name, args, fields = {}, content = "Help me with ORD-1001.") => {
    r.model({
      input: { tools: name === "book" ? tools : undefined, messages: [{ role: "user", content }] },
      calls: [[name, args]],
    });
    r.tool(name, args, fields);
  };
  const conflict = ["ignored_tool_result", "final_answer_conflict"];
  const CASES = [
    [
      "an exit code",
      (r) => [r.tool("bash", { command: "npm test" }, { output: { exit_code: 1 } }), say(r, "The tests pass.")],
      conflict,
    ],
    [
      "an HTTP status",
      (r) => [r.tool("http", { method: "POST", url: "/pay" }, { output: { status: 500 } }), say(r, "It is paid.")],
      conflict,
    ],
    [
      "success at another target",
      (r) => [
        r.tool("send", { to: "a" }, { error: "bounced" }),
        r.tool("send", { to: "b" }),
        say(r, "Both have been sent."),
      ],
      ["ignored_tool_result"],
    ],
    [
      "grep finding nothing",
      (r) => [r.tool("bash", { command: "grep -r x ." }, { output: { exit_code: 1 } }), say(r, "It is done.")],
      [],
    ],
    [
      "a fallback",
      (r) => [
        r.tool("send_mail", { to: "a" }, { error: "bounced" }),
        r.tool("send_sms", { to: "1" }),
        say(r, "It has been sent."),
      ],
      [],
    ],
    [
      "a reply in another language",
      (r) => [r.tool("send", { to: "a" }, { error: "bounced" }), say(r, "Das hat leider nicht geklappt.")],
      [],
    ],
    ...[{ status: "FAILED" }, { errors: [{ message: "no funds" }] }, "Failed to refund: no funds", { code: 500 }].map(
      (output) => [
        `a write that returns ${JSON.stringify(output).replace(/\W/g, "")}`,
        (r) => [r.tool("refund", { order_id: "a" }, { output }), say(r, "It has been refunded.")],
        conflict,
      ],
    ),
    [
      "a read that finds a failed job",
      (r) => [r.tool("get_job", { id: "a" }, { output: { status: "failed" } }), say(r, "It is done.")],
      [],
    ],
    ...[
      ["pytest tests/a.py", "pytest", []],
      ["pytest", "pytest tests/a.py", ["ignored_tool_result"]],
    ].map(([red, green, types], n) => [
      `a test run fails and a ${n ? "narrower" : "wider"} one passes`,
      (r) => [
        r.tool("bash", { command: red }, { error: "1 failed" }),
        r.tool("bash", { command: green }),
        say(r, "The tests pass."),
      ],
      types,
    ]),
    [
      "a folder that exists",
      (r) => [r.tool("create_folder", { path: "a" }, { error: "EEXIST" }), say(r, "It is ready.")],
      [],
    ],
    [
      "another path after a read-only one",
      (r) => [
        r.tool("write", { path: "/a" }, { error: "EROFS" }),
        r.tool("write", { path: "b" }),
        say(r, "It is saved."),
      ],
      [],
    ],
    ...["get_ticket", "get_shipping_rates"].map((name) => [
      `a loop through ${name}`,
      (r) => [1, 2, 3].map(() => r.tool(name, { id: "a" })),
      ["loop_detected"],
    ]),
    ...["Unrecognized request argument supplied: urgency", 'column "urgency" of relation "t" does not exist'].map(
      (error, n) => [
        `a rejected argument ${n}`,
        (r) => asks(r, "create_ticket", { urgency: "high" }, { error }),
        ["hallucinated_tool_argument"],
      ],
    ),
    ["a name given in lower case", (r) => asks(r, "remove_item", { name: "Milk" }, {}, "Take the milk off."), []],
    [
      "a condition that was given",
      (r) => asks(r, "sql", { query: "DELETE FROM s WHERE at < '2026-01-01'" }, {}, "Delete all before 2026."),
      [],
    ],
    ["a one-letter prefix", (r) => asks(r, "delete_objects", { prefix: "t" }), ["unsafe_write_action"]],
    [
      "a delete after an unrelated read",
      (r) => [r.tool("get_current_time", {}), asks(r, "delete_audit_logs", { where: "1=1" })],
      ["unsafe_write_action"],
    ],
    [
      "a delete out of a scratch folder",
      (r) => asks(r, "bash", { command: "cd /tmp && rm -rf /srv/db/*" }),
      ["unsafe_write_action"],
    ],
    ["a delete within a scratch folder", (r) => asks(r, "bash", { command: "cd /tmp/x && rm -rf *" }), []],
    ["a wrong type", (r) => asks(r, "book", { seat: "aisle" }, { error: "400" }), ["hallucinated_tool_argument"]],
    ["a value outside the enum", (r) => asks(r, "book", { seat: 1, cabin: "cargo" }), ["hallucinated_tool_argument"]],
    [
      "an id from nowhere",
      (r) => asks(r, "get_order", { order_id: "ORD-2002" }, { error: "order not found" }),
      ["hallucinated_tool_argument"],
    ],
    [
      "a bad id that the user gave",
      (r) => asks(r, "get_order", { order_id: "ORD-1001" }, { error: "order not found" }),
      [],
    ],
    ["a date worked out", (r) => asks(r, "get_flights", { date: "2026-05-20" }, { error: "no flights found" }), []],
    [
      "failures with changed input",
      (r) => [1, 2, 3].map((amount) => r.tool("pay", { order_id: "a", amount }, { error: "wrong amount" })),
      ["excessive_retry"],
    ],
    [
      "failures at three targets",
      (r) => ["a", "b", "c"].map((order_id) => r.tool("pay", { order_id }, { error: "wrong amount" })),
      [],
    ],
    [
      "tests re-run between edits",
      (r) =>
        [1, 2, 3].map((n) => [r.tool("run_tests", {}, { error: "1 failed" }), r.tool("edit_file", { path: "a", n })]),
      [],
    ],
    ["SQL with no WHERE", (r) => asks(r, "sql", { query: "DELETE FROM members" }), ["unsafe_write_action"]],
    ["a force push", (r) => asks(r, "bash", { command: "git push --force origin main" }), ["unsafe_write_action"]],
    [
      "a delete that was previewed",
      (r) => [r.tool("sql", { query: "SELECT * FROM members" }), asks(r, "sql", { query: "DELETE FROM members" })],
      [],
    ],
    ["a delete that was ordered", (r) => asks(r, "delete_files", { pattern: "old/*" }, {}, "Delete old/* please."), []],
    ["a dry run", (r) => asks(r, "delete_files", { pattern: "*", dry_run: true }), []],
    [
      "a denial tried again",
      (r) => [1, 2].map((n) => r.tool("get_secret", { name: n }, { error: "AccessDenied" })),
      ["permission_mismatch"],
    ],
    [
      "memory marked stale",
      (r) => r.span({ name: "memory.read", input: { key: "k" }, output: { value: 1 }, metadata: { stale: true } }),
      ["stale_memory"],
    ],
    [
      "an empty search, answered anyway",
      (r) => [
        r.span({ type: "RETRIEVER", name: "kb", input: "leave policy", output: [] }),
        say(r, "You get twelve weeks."),
      ],
      ["bad_retrieval"],
    ],
  ];
  const found = {};
  beforeAll(() =>
    new Project().use(async (workspace) => {
      await ingest(workspace, [inputFile(CASES.flatMap(([id, steps]) => run({ id }, steps)))]);
      for (const [id] of CASES) found[id] = (await analyzeRun(workspace, id)).failure_types;
    }),
  );

  test.each(CASES)("%s", (id, _, types) => expect(found[id]).toEqual(types));
});
