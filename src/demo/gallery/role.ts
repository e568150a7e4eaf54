// A role is one kind of model call: an agent's system prompt and tools, on one model.
import { Random } from "../random.js";
import type { Model } from "./prices.js";
import { prose, rules, type Topic } from "./text.js";

export type CacheFault = "caching_off" | "volatile_line" | "reordered_tools" | "edited_history" | "expiry";

export interface ToolSpec {
  parameters: string[];
  /** Result fields besides the prose. */
  returns?: string[];
  feeUsd?: number;
  /** A routine run leaves out both: scripted runs call the "rare" ones, and nothing calls the others. */
  use?: "rare" | "never";
}

export interface Tool extends ToolSpec {
  name: string;
  /** As sent to the model's API. */
  definition: object;
}

export interface RoleSpec {
  agent: string;
  callName: string;
  model: Model;
  topic: Topic;
  /** The first line of the system prompt. */
  purpose: string;
  request: string;
  tokens: { system: number; request: number; reply: number; result?: number; toolDescription?: number };
  /** In the order in which a routine run calls them. */
  tools?: Record<string, ToolSpec>;
  temperature?: number;
  /** "unrecorded" is also off, but its usage has no cache buckets to prove that. */
  caching?: "on" | "off" | "unrecorded";
  /** The cause of the cache misses planted in this role's calls. */
  cacheFault?: CacheFault;
  costExport?: "buckets" | "total" | "none";
}

export interface Role extends Required<Omit<RoleSpec, "tools" | "cacheFault">>, Pick<RoleSpec, "cacheFault"> {
  rules: string;
  tools: Tool[];
}

function defineTool(role: RoleSpec, random: Random, name: string, spec: ToolSpec): Tool {
  const summary = name.replaceAll("_", " ").replace(/^./, (letter) => letter.toUpperCase());
  const description = `${summary}. ${prose(random, role.topic, role.tokens.toolDescription ?? 10)}`;
  const properties = Object.fromEntries(spec.parameters.map((parameter) => [parameter, { type: "string" }]));
  const schema = { type: "object", properties, required: spec.parameters };
  const definition =
    role.model.api === "anthropic"
      ? { name, description, input_schema: schema }
      : { type: "function", function: { name, description, parameters: schema } };
  return { ...spec, name, definition };
}

export function defineRole(spec: RoleSpec): Role {
  // Seeded by the role alone: a deployed prompt is the same in every generated week.
  const random = new Random([...spec.purpose].reduce((hash, letter) => (hash * 31 + letter.charCodeAt(0)) | 0, 0));
  return {
    temperature: 0.2,
    caching: "on",
    costExport: "buckets",
    ...spec,
    rules: rules(random, spec.topic, spec.tokens.system),
    tools: Object.entries(spec.tools ?? {}).map(([name, tool]) => defineTool(spec, random, name, tool)),
  };
}
