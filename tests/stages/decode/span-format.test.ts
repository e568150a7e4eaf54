import { expect, test } from "vitest";
import { at, read } from "../../support/sources.js";

test.each([
  ["input_tokens", "1.900", /line 2 .*token count/],
  ["duration_ms", "5 s", /line 2 .*duration_ms is not a plain number/],
])("the span format refuses %s written as %s", async (column, cell, message) => {
  await expect(read(`trace_id,span_id,start_time,${column}\nt,a,${at(0)},${cell}\n`)).rejects.toThrow(message);
});
