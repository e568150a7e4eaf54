import type { Command } from "../context.js";
import { analyzeCommand } from "./analyze.js";
import { costCommand } from "./cost.js";
import { demoCommand } from "./demo.js";
import { doctorCommand } from "./doctor.js";
import { explainCommand } from "./explain.js";
import { exportCommand } from "./export.js";
import { importCommand } from "./import.js";
import { ingestCommand } from "./ingest.js";
import { initCommand } from "./init.js";
import { listCommand } from "./list.js";
import { normalizeCommand } from "./normalize.js";
import { profileCommand } from "./profile.js";
import { RECORDING_COMMANDS } from "./recording.js";
import { REGRESSION_COMMANDS } from "./regressions.js";
import { replayCommand } from "./replay.js";
import { reportCommand } from "./report.js";
import { sanitizeCommand } from "./sanitize.js";
import { showCommand } from "./show.js";
import { SOURCE_COMMANDS } from "./sources.js";
import { statsCommand } from "./stats.js";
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
  listCommand,
  showCommand,
  analyzeCommand,
  replayCommand,
  ...RECORDING_COMMANDS,
  statsCommand,
  exportCommand,
  sanitizeCommand,
  ...REGRESSION_COMMANDS,
  ingestCommand,
  importCommand,
  ...SOURCE_COMMANDS,
  normalizeCommand,
  costCommand,
  reportCommand,
  storeCommand,
  initCommand,
  doctorCommand,
];
