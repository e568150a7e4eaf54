import { Workspace } from "../../src/index.js";
import { Pool } from "../../src/workers/pool.js";

// Starting a worker thread and loading its code is a third of a small profile. So in a test process, workspaces with
// one worker take turns with one pool, which they do not close. The CLI, and workspaces with more, start their own.
const ownPool = Workspace.prototype.pool;
let shared;

Workspace.prototype.pool = async function () {
  if (this.workers > 1) return ownPool.call(this);
  shared ??= new Pool(1);
  return shared;
};
