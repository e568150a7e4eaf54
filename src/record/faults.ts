import { AgentProfError, systemCode } from "../model/errors.js";

const warned = new Set<string>();

export function warnOnce(message: string): void {
  if (warned.has(message)) return;
  warned.add(message);
  process.emitWarning(message, "AgentProfWarning");
}

/** A recorder fault must not break the agent: it becomes a warning, and the result undefined. */
export function attempt<T>(consequence: string, work: () => T): T | undefined {
  try {
    return work();
  } catch (error) {
    // Any other message may quote a payload.
    const cause = error instanceof AgentProfError ? error.message : systemCode(error);
    warnOnce(`${consequence}${cause ? ` (${cause})` : ""}.`);
    return undefined;
  }
}
