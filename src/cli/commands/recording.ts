import type { Command } from "../context.js";
import { diffCommand } from "./diff.js";
import { forkCommand } from "./fork.js";
import { extractExperienceCommand, memoryCommand } from "./memory.js";

export const RECORDING_COMMANDS: Command[] = [forkCommand, diffCommand, extractExperienceCommand, memoryCommand];
