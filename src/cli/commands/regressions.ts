import type { Command } from "../context.js";

export const REGRESSION_COMMANDS: Command[] = [];
