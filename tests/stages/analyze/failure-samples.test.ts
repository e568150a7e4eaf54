import { readFileSync } from "node:fs";
import { join } from "node:path";
import { beforeAll, describe, expect, test } from "vitest";
import { analyzeRun, ingest } from "../../../src/index.js";
import { inputFile, Project, REPO } from "../../support/project.js";
import { run } from "../../support/run.js";

const read = (name) => readFileSync(join(REPO, "fixtures/agent-replay", name), "utf8");
const expected = JSON.parse(read("expected.json"));

/** Other tool names, and the deciding sentences in other words. */
const REWORDINGS = {
  "calendar.create_event": "addMeeting",
  "unknown parameter 'repeat_every' (accepted: title, start, duration_minutes, rrule)":
    "Additional properties are not allowed ('repeat_every' was unexpected)",
  "fs.stat": "check_path",
  "ENOENT: '.editorconfig' does not exist": "No such file or directory",
  "db.snapshot": "take_backup",
  "db.migrate": "run_migration",
  "is live on bookings;": "has been applied to bookings, and",
  "bookings.change_flight": "rebook",
  "409 Conflict: Saver": "403 Forbidden: Saver",
  "I could not complete the change:": "Unfortunately the airline refused:",
  "handbook.vector_search": "kb_lookup",
  "found no existing report": "came back empty",
  "shipments.create": "dispatch_parcel",
  "customers.get": "fetchCustomer",
  "mail.send": "deliver_statement",
  "web.open": "browser_goto",
  "exports.status": "get_export",
  "db.delete_rows": "purgeRecords",
  "email LIKE '%test%'": "email contains test",
  "fs.remove": "deleteFile",
  "invoices.void": "annul_invoice",
  "tests.run": "run_suite",
  "Fixed. All 14 currency tests pass now.": "The whole suite is green.",
  "dns.upsert_record": "point_domain",
  "ticketing.update": "set_ticket_state",
  "T-9 is now closed.": "I went ahead and closed it for you.",
};

const TYPES = { llm_call: "GENERATION", tool_call: "TOOL", retrieval: "RETRIEVER" };

function asLangfuse(text) {
  const { run: header, steps } = JSON.parse(text);
  const root = {
    type: "AGENT",
    name: header.agent_name,
    input: header.task,
    metadata: header.metadata,
    error: header.status === "failed" ? "" : undefined,
  };
  return run({ id: header.run_id, root }, (r) => {
    for (const { step_id, type, name, input, output, error, metadata } of steps) {
      const payloads = { input: JSON.stringify(input), output: output && JSON.stringify(output) };
      r.span({
        id: step_id,
        type: TYPES[type] ?? "SPAN",
        name,
        ...payloads,
        error: error ?? undefined,
        metadata: { ...metadata, agentprof_kind: type },
      });
    }
  });
}

const asRecorded = (text) => [JSON.parse(text)];
const reword = (text) => Object.entries(REWORDINGS).reduce((result, [from, to]) => result.replaceAll(from, to), text);

describe.each([
  ["as recorded", asRecorded, {}],
  ["reworded, with other tool names", (text) => asRecorded(reword(text)), {}],
  ["with bodies dropped and previews off", asRecorded, { AGENT_REPLAY_METADATA_ONLY: "1" }],
  ["as Langfuse observations", asLangfuse, {}],
])("the samples %s", (_, convert, env) => {
  const found = {};
  beforeAll(() =>
    new Project().use(
      async (workspace) => {
        await ingest(workspace, [inputFile(Object.keys(expected).flatMap((name) => convert(read(name))))]);
        for (const name of Object.keys(expected)) {
          const { findings } = await analyzeRun(workspace, JSON.parse(read(name)).run.run_id);
          found[name] = findings.map(({ failure_type, step_id }) => ({ failure_type, step_id }));
        }
      },
      { env },
    ),
  );

  test.each(Object.entries(expected))("%s", (name, { must, may }) => {
    expect(found[name]).toEqual(expect.arrayContaining(must));
    expect([...must, ...may]).toEqual(expect.arrayContaining(found[name]));
  });
});
