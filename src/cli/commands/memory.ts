import type { Lesson } from "../../model/lesson.js";
import type { Workspace } from "../../operations/workspace/workspace.js";
import { command, type GlobalArguments, group, inWorkspace, number, output, text } from "../context.js";
import { RUN, runOf } from "./run-options.js";

/** Lessons are kept beside the store, and come to obey a stricter config when it does. */
function withLessons<T>(args: GlobalArguments, work: (workspace: Workspace) => T): Promise<T> {
  return inWorkspace(args, async (workspace) => {
    const { ensurePrivacy } = await import("../../operations/privacy/enforce.js");
    if (workspace.hasOwnPrivacy) await ensurePrivacy(workspace);
    return work(workspace);
  });
}

const operations = () => import("../../operations/memory.js");

const NAMESPACE = { namespace: text("A set of lessons kept apart from others [default: default]") };
const QUERY_OPTIONS = { agent: text("Only this agent's lessons"), limit: number("At most this many"), ...NAMESPACE };

async function outputLessons(args: GlobalArguments, result: { lessons: Lesson[] }, whenNone: string): Promise<void> {
  const { printLessons } = await import("../../sinks/terminal/lessons.js");
  await output(args, result, (screen) => printLessons(screen, result.lessons, whenNone));
}

export const extractExperienceCommand = command(
  "extract-experience [run]",
  "Turn a run's findings, and forks that cured them, into lessons",
  (yargs) => yargs.positional("run", RUN).options(NAMESPACE).example("$0 extract-experience latest", ""),
  async (args) => {
    const { extractExperience } = await import("../../operations/experience.js");
    const result = await inWorkspace(args, (workspace) => extractExperience(workspace, runOf(args), args));
    await outputLessons(args, result, `No known pattern was found in ${result.run_id}, so there is no lesson.`);
  },
);

const list = command(
  "list",
  "List the lessons, the surest first",
  (yargs) => yargs.options(QUERY_OPTIONS).example("$0 memory list --agent support", ""),
  async (args) => {
    const { listMemory } = await operations();
    const result = await withLessons(args, (workspace) => listMemory(workspace, args));
    await outputLessons(args, result, "There are no lessons. Run `agentprof extract-experience RUN`.");
  },
);

const search = command(
  "search <words..>",
  "Find the lessons that bear on a task",
  (yargs) =>
    yargs
      .positional("words", { type: "string", array: true, demandOption: true, describe: "A task, or words from one" })
      .options(QUERY_OPTIONS)
      .example("$0 memory search refund an order", ""),
  async (args) => {
    const { searchMemory } = await operations();
    const result = await withLessons(args, (workspace) => searchMemory(workspace, args.words.join(" "), args));
    await outputLessons(args, result, "No lesson shares a word with that.");
  },
);

const forget = command(
  "forget <id>",
  "Delete a lesson",
  (yargs) =>
    yargs
      .positional("id", { type: "string", demandOption: true, describe: "A lesson's id, or a unique prefix of it" })
      .example("$0 memory forget exp_41c9", ""),
  async (args) => {
    const { forgetLesson } = await operations();
    const result = await inWorkspace(args, async (workspace) => forgetLesson(workspace, args.id));
    await output(args, result, (screen) => screen.line(`Forgot ${result.experience_id}.`));
  },
);

export const memoryCommand = group("memory", "List, search and forget lessons", [list, search, forget]);
