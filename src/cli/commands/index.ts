import type { Command } from "../context.js";
import { analyzeCommand } from "./analyze.js";
import { baselineCommand } from "./baseline.js";
import { checkCommand } from "./check.js";
import { costCommand } from "./cost.js";
import { demoCommand } from "./demo.js";
import { diffCommand } from "./diff.js";
import { doctorCommand } from "./doctor.js";
import { explainCommand } from "./explain.js";
import { exportCommand } from "./export.js";
import { forkCommand } from "./fork.js";
import { importCommand } from "./import.js";
import { ingestCommand } from "./ingest.js";
import { initCommand } from "./init.js";
import { listCommand } from "./list.js";
import { extractExperienceCommand, memoryCommand } from "./memory.js";
import { normalizeCommand } from "./normalize.js";
import { profileCommand } from "./profile.js";
import { pullCommand } from "./pull.js";
import { replayCommand } from "./replay.js";
import { reportCommand } from "./report.js";
import { sanitizeCommand } from "./sanitize.js";
import { showCommand } from "./show.js";
import { sqlCommand } from "./sql.js";
import { statsCommand } from "./stats.js";
import { storeCommand } from "./store.js";
import { topCommand } from "./top.js";
import { trustCommand } from "./trust.js";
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
  forkCommand,
  diffCommand,
  extractExperienceCommand,
  memoryCommand,
  statsCommand,
  exportCommand,
  sanitizeCommand,
  baselineCommand,
  checkCommand,
  sqlCommand,
  ingestCommand,
  importCommand,
  pullCommand,
  normalizeCommand,
  costCommand,
  reportCommand,
  storeCommand,
  initCommand,
  doctorCommand,
  trustCommand,
];
