import { cases } from "../../support/waste.js";

const read = (r, fields = {}) => r.tool("read_file", { path: "a" }, { cost: 1, ...fields });
const same = (r, fields = {}) => r.model({ input: "same prompt", cost: 1, ...fields });
cases("duplicate_call", [
  ["a repeated read", (r) => [read(r), read(r), read(r)], [2]],
  [
    "a repeated model call, whatever its response id",
    (r) =>
      ["a", "b"].map((id) => same(r, { output: { id, choices: [{ message: { role: "assistant", content: "4" } }] } })),
    [1],
  ],
  ["not polling", (r) => ["busy", "busy", "done"].map((output) => read(r, { output })), []],
  ["not after a wait", (r) => [read(r), r.wait(30), read(r)], []],
  ["not paging", (r) => [1, 2].map((page) => r.tool("list_rows", { page })), []],
  ["not a re-run after an edit", (r) => [read(r), r.tool("edit_file", { path: "a" }), read(r)], []],
  ["not sampling", (r) => [1, 2].map(() => same(r, { modelParameters: { temperature: 1 } })), []],
  ["not writes", (r) => [1, 2].map(() => r.tool("send_mail", { to: "x" })), []],
]);
