import { expect, test } from "vitest";
import { analyze, extractExperience, forkRun, recallLessons } from "../../../src/index.js";
import { AgentProject, agent, example } from "../../support/agents.js";

const contents = ({ lessons }) => lessons.map(({ content }) => content);

test("lessons merge, are found by task, outlive the store, and can be forgotten", async () => {
  const project = new AgentProject();
  const learn = (name) => project.call(extractExperience, project.record(example(name)));
  expect((await learn("healthy.js")).lessons).toEqual([]);
  expect((await learn("ignored-error.js")).new_count).toBe(2);
  const [first] = (await learn("bad-retrieval.js")).lessons;
  expect(project.json(["extract-experience"])).toMatchObject({ new_count: 0, lessons: [{ evidence: first.evidence }] });
  const [merged] = (await learn("bad-retrieval.js")).lessons;
  expect(merged).toMatchObject({ experience_id: first.experience_id, type: "guardrail", evidence: { length: 2 } });
  expect(merged.confidence).toBeGreaterThan(first.confidence);

  project.configure({ analyzers: { bad_retrieval: { enabled: false } } });
  await project.call(analyze);
  project.json(["store", "reset", "--yes"]);
  expect(project.json(["memory", "list"]).lessons).toHaveLength(3);
  expect(contents(project.json(["memory", "search", "lamp", "warranty"]))).toEqual([first.content]);

  const { root } = project;
  expect(recallLessons("Is my lamp under warranty?", { root }).prompt).toBe(
    `Lessons from earlier runs:\n- ${first.content}`,
  );
  expect(recallLessons("resend a receipt", { root, limit: 1 }).lessons).toMatchObject([
    { applies_to: { 1: "send_receipt" } },
  ]);
  for (const options of [{ agent: "other" }, { namespace: "other" }]) {
    expect(recallLessons("warranty", { root, ...options })).toEqual({ lessons: [], prompt: "" });
  }

  expect(project.run(["memory", "forget", "exp_"]).stderr).toContain("More than one lesson");
  project.json(["memory", "forget", first.experience_id.slice(0, 12)]);
  expect(project.run(["memory", "search", "warranty"]).stdout).toContain("No lesson");
  expect(project.run(["memory", "forget", first.experience_id]).status).toBe(2);
});

test("only a fork that cured the failure makes a fix, and it teaches its instruction", async () => {
  const project = new AgentProject();
  const refund = example("refund.js");
  const id = project.record(refund);
  const fork = (patch) =>
    project.callRerun(forkRun, id, refund, { from: "llm_call_5", allow: ["create_refund"], patch });
  expect((await fork({ system: "Try harder." })).ok).toBe(false);
  expect((await project.call(extractExperience, "latest")).lessons).toMatchObject([
    { type: "guardrail", evidence: { length: 1 } },
  ]);

  const cure = await fork({ system: "You are the support agent of a shop. Give refunds in amount_cents." });
  expect(await project.call(extractExperience, cure.run_id)).toMatchObject({
    new_count: 0,
    lessons: [
      {
        type: "fix",
        content: expect.stringContaining('What worked: the instruction "Give refunds in amount_cents."'),
        evidence: [{ source_run_id: id, fixed_by_run_id: cure.run_id }],
      },
    ],
  });
});

test("a cured failure teaches a lesson even with no known pattern, but not if the fork skipped the step", async () => {
  const project = new AgentProject();
  const script = agent(`const model = wrapModel(({ model }) => model === "large" ? "4" : "5");
    await trace({ agent: "sums", task: "Add two and two" }, async () => {
      if (!variant && await model({ model: "small", messages: [] }) !== "4") throw new Error("wrong");
    });`);
  const id = project.record(script);
  await project.callRerun(forkRun, id, [script, "skip"], { from: "1" });
  expect((await project.call(extractExperience, id)).lessons).toEqual([]);
  await project.callRerun(forkRun, id, script, { from: "1", patch: { model: "large" } });
  expect(contents(project.json(["extract-experience", id, "--namespace", "maths"]))).toEqual([
    "An earlier run failed after a model call. What worked: the model `large`.",
  ]);
  expect(project.json(["memory", "list"]).lessons).toEqual([]);
});
