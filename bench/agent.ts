// A recorded agent to fork, replay and learn from: it repeats a failing call.
import { trace, wrapTool } from "../src/record/index.js";

const getOrder = wrapTool(
  "get_order",
  (_: { id: string }) => Promise.reject(new Error("missing required field region")),
  {
    readOnly: true,
  },
);

await trace({ agent: "bench", task: "Find order R-1" }, async () => {
  for (let attempt = 0; attempt < 4; attempt++) await getOrder({ id: "R-1" }).catch(() => {});
});
