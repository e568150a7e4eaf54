import { expect, test } from "vitest";
import { inputFile, inputFolder, Project } from "../support/project.js";

const chat = (id, model, replies = ["Done."]) => ({
  id,
  model,
  messages: replies.flatMap((content, at) => [
    { role: "user", content: `Task ${id}, step ${at}` },
    { role: "assistant", content, usage: { prompt_tokens: 100_000, completion_tokens: 0 } },
  ]),
});
const tasks = (model) => Array.from({ length: 10 }, (_, at) => chat(`task-${at}`, model));
const totals = async (project) => {
  const { summary } = await project.profile();
  return [summary.trace_count, Number(summary.total_cost_usd)];
};
const ids = (project) => project.sql("SELECT trace_id FROM normalized_traces ORDER BY 1");

test("the same tasks on two models are twice the runs, with the same ids however they arrive", async () => {
  const [large, small] = [inputFile(tasks("gpt-4.1")), inputFile(tasks("gpt-4.1-mini"))];
  const [together, apart] = [new Project(), new Project()];
  await together.ingest([large, small]);
  for (const path of [small, large, inputFile(tasks("gpt-4.1"))]) await apart.analyze(path);
  for (const project of [together, apart]) expect(await totals(project)).toEqual([20, 2.4]);
  expect(await ids(apart)).toEqual(await ids(together));
});

test("trials of one task in one file are separate runs", async () => {
  const project = new Project();
  await project.ingest(["Yes.", "No.", "Maybe."].map((reply) => chat("task", "gpt-4.1", [reply])));
  expect(await totals(project)).toEqual([3, 0.6]);
});

test("a later state of a chat is the same run", async () => {
  const project = new Project();
  await project.analyze([chat("task", "gpt-4.1", ["One."])]);
  await project.ingest([chat("task", "gpt-4.1", ["One.", "Two."])]);
  expect(await totals(project)).toEqual([1, 0.4]);
  expect(await ids(project)).toEqual([{ trace_id: "task" }]);
});

test("four identical rows with no id are four calls, and a copy of their file adds none", async () => {
  const rows = Array(4).fill(chat(undefined, "gpt-4.1"));
  const project = new Project();
  await project.ingest(inputFolder({ "a.jsonl": rows, "copy.jsonl": rows }), { chunkBytes: 200 });
  expect(await totals(project)).toEqual([4, 0.8]);
});

test("so it is for span rows, where counters start again in each file", async () => {
  const row = (day, cost) => ({
    trace_id: "1",
    span_id: "1",
    kind: "llm",
    name: "chat",
    model: "gpt-4.1",
    start_time: `2026-03-0${day}T00:00:00Z`,
    end_time: `2026-03-0${day}T00:00:01Z`,
    cost_usd: cost,
  });
  const project = new Project();
  await project.ingest(inputFolder({ "a.jsonl": [row(1, 1)], "b.jsonl": [row(2, 2)], "c.jsonl": [row(2, 2)] }));
  expect(await totals(project)).toEqual([2, 3]);
});
