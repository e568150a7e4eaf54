// Times the library call of one operation, on a workspace in the current folder that is already open.
//   node library-call.js OPERATION STORE_AS_JSON
import * as agentprof from "../src/index.js";
import { OPERATIONS } from "./operations.js";
import { TARGET_WORKERS } from "./tasks.js";

const [name = "", store = ""] = process.argv.slice(2);
await agentprof.withWorkspace({ workers: TARGET_WORKERS }, async (workspace) => {
  // A workspace opens its store on first use.
  await agentprof.listReports(workspace);
  const [start, cpuBefore] = [performance.now(), process.cpuUsage()];
  const result = await OPERATIONS[name]?.call?.(agentprof, workspace, JSON.parse(store));
  const { user, system } = process.cpuUsage(cpuBefore);
  const times = { seconds: (performance.now() - start) / 1000, cpuSeconds: (user + system) / 1e6 };
  console.log(JSON.stringify({ times, result }));
});
