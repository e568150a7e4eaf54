import { z } from "zod";
import { report } from "../src/model/report/schema/report.js";

/** Objects are left open, so that a report with keys added later still validates. */
export function reportJsonSchema(): object {
  return z.toJSONSchema(report, { io: "input" });
}
