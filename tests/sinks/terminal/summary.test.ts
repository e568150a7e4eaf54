import { describe, expect, it } from "vitest";
import { Project } from "../../support/project.js";
import { terminal } from "../../support/reports.js";
import { retries } from "../../support/run.js";

describe("the terminal summary", () => {
  it("fits 80 columns, lines up its amounts, and has colour only on a terminal that wants it", async () => {
    const report = await new Project().profile([
      ...retries("x".repeat(150), { cost: 1200 }),
      ...retries("lookup", { cost: 0.0123 }),
    ]);
    const plain = terminal(report);
    expect(Math.max(...plain.split("\n").map(({ length }) => length))).toBeLessThanOrEqual(80);
    expect(plain).toContain(" 1. $1,200.00    Stop");
    expect(plain).toContain(" 2.     $0.0123  Stop");
    expect(terminal(report, { isTTY: true, columns: 80 })).toContain("\u001b[1m");
    expect(terminal(report, { isTTY: true, columns: 80 }, { NO_COLOR: "1" })).toBe(plain);
  });
});
