import { describe, expect, test } from "vitest";
import { agent, recorded } from "../../support/agents.js";

describe("concurrent and nested calls", () => {
  const { project, fork, replay } = recorded(
    agent(`const get = wrapTool("get", async (tag, ms) => { ran(tag); await sleep(ms); }, { readOnly: true });
      const flaky = wrapTool("flaky", () => { throw Object.assign(new TypeError("busy"), { status: 429 }); }, { readOnly: true });
      const helper = wrapTool("helper", async () => { await get("inner1", 0); await get("inner2", 0); });
      await trace({ agent: "a" }, async () => {
        await Promise.all([get("slow", 300).then(() => get("after slow", 0)), get("quick", 0).then(() => get("after quick", 0))]);
        const retry = () => flaky().catch((error) => { if (error.status !== 429 || error.name !== "TypeError") throw error; });
        for (const step of variant === "swap" ? [helper, retry] : [retry, helper]) await step();
      });`),
  );

  test("replay in their recorded order, with inner steps and errors", async () => {
    const result = await replay();
    expect(result).toMatchObject({ ok: true, ran: [], diff: { first_divergence: null, b: { step_count: 8 } } });
    expect(project.written(result.run_id).filter((step) => step.parent_step_id === "tool_call_6")).toHaveLength(2);
  });

  test("a call that now comes early waits for the fork point", async () => {
    const result = await fork("3", { input: ["patched", 0] }, { allow: ["helper"] });
    expect(result).toMatchObject({ ok: true, ran: ["patched", "after slow", "inner1", "inner2"] });
  });

  test("a change of order is a divergence", async () => {
    expect(await replay("swap")).toMatchObject({ ran: [], stop: { reason: "diverged", step_id: "tool_call_5" } });
  });

  test("a fork inside a call runs that call, if it is allowed", async () => {
    expect((await fork("8")).stop.message).toContain("--allow helper");
    expect(await fork("8", undefined, { allow: ["helper"] })).toMatchObject({ ok: true, ran: ["inner2"] });
  });
});
