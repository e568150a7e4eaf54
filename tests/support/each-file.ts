import { afterAll } from "vitest";
import { removeTempFolders } from "./project.js";
import { resetTraceIds } from "./run.js";
import "./shared-pool.js";

// Test files share their process and its modules, so each leaves the helpers as it found them.
afterAll(() => {
  removeTempFolders();
  resetTraceIds();
});
