import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { createDataFolder, dataPaths } from "../../config/paths.js";
import type { Abortable } from "../../model/abort.js";
import { AgentProfError, describeSystemError } from "../../model/errors.js";
import type { ForkStop } from "../../model/runs/fork.js";
import type { Patch } from "../../record/fork/patch.js";
import { FORK_VARIABLE, type ForkPlan, forkFiles, PATCH_VARIABLE } from "../../record/fork/plan.js";

export type AgentOutput = "inherit" | "stderr" | "ignore";

export interface AgentEnding {
  /** Null if the command never started the recorded run. */
  runId: string | null;
  stop: ForkStop | null;
  /** Null if a signal ended it. */
  exitCode: number | null;
}

/** Runs the user's command, with no shell, under a plan that its recorder follows. */
export async function runAgent(
  workspace: { root: string; env: NodeJS.ProcessEnv },
  [program = "", ...args]: readonly string[],
  plan: ForkPlan,
  patch: Patch,
  { output = "inherit", signal }: Abortable & { output?: AgentOutput },
): Promise<AgentEnding> {
  createDataFolder(workspace.root);
  const folder = mkdtempSync(join(dataPaths(workspace.root).folder, "fork-"));
  const files = forkFiles(folder);
  const read = (path: string): string | null => (existsSync(path) ? readFileSync(path, "utf8") : null);
  // Ctrl-C reaches the agent too. Outliving it lets this process clean up, and report what was recorded.
  const outlive = (): void => {};
  process.once("SIGINT", outlive);
  try {
    writeFileSync(files.plan, JSON.stringify(plan));
    const env = {
      ...workspace.env,
      AGENTPROF_ROOT: workspace.root,
      [FORK_VARIABLE]: folder,
      [PATCH_VARIABLE]: plan.patchFile ? undefined : JSON.stringify(patch),
    };
    const stdio = output === "stderr" ? ["inherit" as const, process.stderr, process.stderr] : output;
    const [exitCode] = await once(spawn(program, args, { cwd: workspace.root, env, stdio, signal }), "close").catch(
      (error) => {
        signal?.throwIfAborted();
        throw new AgentProfError("usage", `${program} could not be started: ${describeSystemError(error)}.`);
      },
    );
    return { runId: read(files.claim), stop: JSON.parse(read(files.stop) ?? "null"), exitCode };
  } finally {
    process.off("SIGINT", outlive);
    rmSync(folder, { recursive: true, force: true });
  }
}
