import { checkReported } from "../check.js";
import { CLI, inEmptyFolder, interleave, runNode, type Task } from "../measure.js";
import { atMost } from "../table.js";
import type { Case, Section } from "./section.js";

/** These runs are short and noisy, so there are more of them. */
const RUNS_FACTOR = 3;

function printing(args: string[], expected: RegExp): Task {
  return () => {
    const [measured, stdout] = inEmptyFolder((folder) => runNode(args, folder));
    checkReported(args.join(" "), { prints: expected.test(stdout) }, { prints: true });
    return measured;
  };
}

function startOf(argument: string, expected: RegExp, limitSeconds: number): Case {
  return async ({ runs }) => {
    const emptyNode = printing(["-e", "0"], /^$/);
    const [yardstick, subject] = interleave(runs * RUNS_FACTOR, emptyNode, printing([CLI, argument], expected));
    const target = atMost(limitSeconds);
    return [{ measure: argument, value: subject.seconds, unit: "seconds", target, subject, yardstick }];
  };
}

export const startup: Section = {
  title: "Start-up, beside `node -e 0`",
  cases: { help: startOf("--help", /Usage: agentprof/, 0.15), demo: startOf("demo", /found [1-9]\d* issue/, 1) },
};
