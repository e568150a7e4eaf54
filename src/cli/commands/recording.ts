import type { Command } from "../context.js";

export const RECORDING_COMMANDS: Command[] = [];
