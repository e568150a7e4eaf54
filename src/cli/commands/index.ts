import type { Command } from "../context.js";
import { analyzeCommand } from "./analyze.js";
import { costCommand } from "./cost.js";
import { demoCommand } from "./demo.js";
import { doctorCommand } from "./doctor.js";
import { explainCommand } from "./explain.js";
import { importCommand } from "./import.js";
import { ingestCommand } from "./ingest.js";
import { initCommand } from "./init.js";
import { normalizeCommand } from "./normalize.js";
import { profileCommand } from "./profile.js";
import { REGRESSION_COMMANDS } from "./regressions.js";
import { reportCommand } from "./report.js";
import { SOURCE_COMMANDS } from "./sources.js";
import { storeCommand } from "./store.js";
import { topCommand } from "./top.js";
import { whatIfCommand } from "./what-if.js";

/** In the order of `--help`. */
export const COMMANDS: Command[] = [
  profileCommand,
  demoCommand,
  topCommand,
  explainCommand,
  whatIfCommand,
  ...REGRESSION_COMMANDS,
  ingestCommand,
  importCommand,
  ...SOURCE_COMMANDS,
  normalizeCommand,
  analyzeCommand,
  costCommand,
  reportCommand,
  storeCommand,
  initCommand,
  doctorCommand,
];
