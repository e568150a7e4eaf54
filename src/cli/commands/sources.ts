import type { Command } from "../context.js";

export const SOURCE_COMMANDS: Command[] = [];
