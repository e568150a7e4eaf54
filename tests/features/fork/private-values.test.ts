import { describe, expect, test } from "vitest";
import { agent, recorded } from "../../support/agents.js";

describe("an agent that handles private values", () => {
  const { project, fork, replay } = recorded(
    agent(`const find = wrapTool("find", () => ({ email: "buyer@example.com", pin: "7391" }));
      const draft = wrapModel((prompt) => "Hello");
      const send = wrapTool("send", ({ to, pin }) => ran(to + " " + pin));
      const redact = (fields) => JSON.parse(JSON.stringify(fields).replaceAll('"7391"', '"****"'));
      await trace({ agent: "mailer", redact }, async () => {
        const { email, pin } = await find();
        await draft("Write to " + email + " from " + (variant || "desk") + "@example.com today");
        await send({ to: email.toLowerCase(), pin });
      });`),
  );

  test("they are served as placeholders and listed, and never reach a live tool", async () => {
    expect(await fork("3", undefined, { allow: ["send"] })).toMatchObject({
      ran: [],
      served: ["tool_call_1", "llm_call_2"],
      stop: { reason: "blocked", message: expect.stringContaining("[EMAIL]") },
      redacted: [
        { at: "tool_call_1/output/email", placeholders: ["[EMAIL]"] },
        { at: "tool_call_1/output/pin", placeholders: ["****"] },
      ],
    });
    const half = await fork("3", { values: { "[EMAIL]": "buyer@example.com" } }, { allow: ["send"] });
    expect(half).toMatchObject({ ran: [], stop: { message: expect.stringContaining("****") } });
  });

  test("they can be supplied, and stay off the disk", async () => {
    const values = { "[EMAIL]": "buyer@example.com", "tool_call_1/output/pin": "7391" };
    expect(await fork("3", { values }, { allow: ["send"] })).toMatchObject({
      ok: true,
      redacted: [],
      ran: ["buyer@example.com 7391"],
    });
    expect(await project.everything()).not.toContain("buyer@example.com");
  });

  test("a model that the request does not name cannot be patched", async () => {
    expect((await fork("2", { model: "large" })).stop).toMatchObject({ reason: "blocked", step_id: "llm_call_2" });
  });

  test("placeholders do not hide a divergence", async () => {
    expect((await replay("sales")).stop).toMatchObject({
      step_id: "llm_call_2",
      message: expect.stringContaining("behind a placeholder"),
    });
  });
});
