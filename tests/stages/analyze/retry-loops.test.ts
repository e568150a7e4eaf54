import { cases, fail } from "../../support/waste.js";

const uuid = (last) => `0b7e3f52-1c1d-4b6e-9d55-3f0a6c1e2d9${last}`;

cases("retry_loop", [
  ["attempts after the first are waste", (r) => [fail(r), fail(r), fail(r)], [2]],
  ["key order and spacing do not matter", (r) => [fail(r, '{"a": 1, "b": 2}'), fail(r, { b: 2, a: 1 })], [1]],
  [
    "volatile keys and numbers in the error do not matter",
    (r) => [1, 2].map((n) => fail(r, { id: 1, request_id: n }, { error: `timeout after 200${n} ms` })),
    [1],
  ],
  [
    "the parent may differ",
    (r) => [1, 2].map(() => fail(r, { id: 1 }, { parent: r.span({ name: "tools", seconds: 0 }) })),
    [1],
  ],
  ["a read in between does not excuse it", (r) => [fail(r), r.tool("list_orders", {}), fail(r)], [1]],
  [
    "an error carried in the output counts",
    (r) => [1, 2].map(() => r.tool("get_order", {}, { output: { isError: true }, cost: 1 })),
    [1],
  ],
  [
    "a retry claims its share of the model turn that asked for it",
    (r) =>
      [1, 2].map((n) => [
        r.model({
          cost: 8,
          calls: [
            ["get_order", { id: 1 }],
            ["get_time", { n }],
          ],
        }),
        fail(r),
        r.tool("get_time", { n }),
      ]),
    [5],
  ],
  [
    "a retry by the framework claims no model turn",
    (r) => [r.model({ cost: 8, calls: [["get_order", { id: 1 }]] }), fail(r), fail(r)],
    [1],
  ],
  [
    "an error echoed by ancestors is one loop",
    (r) =>
      [1, 2].map(() =>
        fail(r, { id: 1 }, { parent: r.span({ name: "node", input: "same", error: "no region", seconds: 0 }) }),
      ),
    [1],
  ],
  ["not calls that overlap", (r) => [fail(r, { id: 1 }, { at: 0 }), fail(r, { id: 1 }, { at: 0.5 })], []],
  ["not absent inputs", (r) => [fail(r, null), fail(r, null)], []],
  ["not truncated inputs", (r) => [1, 2].map(() => fail(r, "abc[TRUNCATED: Field exceeded size limit]")), []],
  ["not inputs that differ in a UUID", (r) => [fail(r, { order: uuid(1) }), fail(r, { order: uuid(2) })], []],
  [
    "not inputs that differ past 2^53",
    (r) => [fail(r, '{"id":12345678901234567890}'), fail(r, '{"id":12345678901234567891}')],
    [],
  ],
  [
    "not inputs that redaction makes alike",
    (r) => [fail(r, { to: "a@example.org" }), fail(r, { to: "b@example.org" })],
    [],
  ],
  ["not different errors", (r) => [fail(r), fail(r, { id: 1 }, { error: "locked" })], []],
  ["not after a write", (r) => [fail(r), r.tool("update_order", { region: "eu" }), fail(r)], []],
  ["not across a success", (r) => [fail(r), r.tool("get_order", { id: 1 }), fail(r)], []],
  [
    "not different agents",
    (r) => ["a", "b"].map((name) => fail(r, { id: 1 }, { parent: r.span({ type: "AGENT", name, seconds: 0 }) })),
    [],
  ],
  ["not interrupts", (r) => [1, 2].map(() => fail(r, { id: 1 }, { error: "GraphInterrupt: waiting" })), []],
]);
