import { AgentProfError } from "../../model/errors.js";
import { tryParseJson } from "../../model/json.js";
import { readReply } from "../../payload/reply.js";
import type { LlmClient } from "./detectors.js";

const TIMEOUT_MILLISECONDS = 120_000;

/** A client for an OpenAI-compatible server. `url` is its base, such as `http://localhost:11434/v1`, or the full endpoint. */
export function openAiClient({ url, model, key }: { url: string; model?: string; key?: string }): LlmClient {
  const endpoint = URL.canParse(url) ? new URL(url) : null;
  if (!endpoint || !/^https?:$/.test(endpoint.protocol) || endpoint.username || endpoint.password) {
    throw new AgentProfError("usage", "--llm-url must be an http or https URL, with no user name or password in it.");
  }
  endpoint.pathname = endpoint.pathname.replace(/(\/chat\/completions)?\/*$/, "/chat/completions");

  return async (prompt) => {
    const response = await fetch(endpoint, {
      method: "POST",
      headers: { "content-type": "application/json", ...(key ? { authorization: `Bearer ${key}` } : {}) },
      body: JSON.stringify({ model, messages: [{ role: "user", content: prompt }] }),
      // The run goes to the server named and to no other.
      redirect: "manual",
      signal: AbortSignal.timeout(TIMEOUT_MILLISECONDS),
    }).catch((error: Error & { cause?: { code?: string } }) => {
      // The library's own message can quote a header.
      throw new Error(`${endpoint.host} could not be reached (${error.cause?.code ?? error.name}).`);
    });
    const text = await response.text();
    if (!response.ok) throw new Error(`${endpoint.host} answered ${response.status}.`);
    return readReply(tryParseJson(text) ?? "").text;
  };
}
