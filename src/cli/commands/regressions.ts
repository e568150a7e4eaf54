import type { Command } from "../context.js";
import { baselineCommand } from "./baseline.js";
import { checkCommand } from "./check.js";
import { sqlCommand } from "./sql.js";

export const REGRESSION_COMMANDS: Command[] = [baselineCommand, checkCommand, sqlCommand];
