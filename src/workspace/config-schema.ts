import { parseDocument } from "yaml";
import * as z from "zod";
import { AgentProfError } from "../model/errors.js";
import { compileCustomPattern } from "../stages/protect/redact/redactor.js";
import { CONFIG_FILE, FAILURE_KINDS, type Overrides } from "./config.js";
import { budgetsSchema } from "./sections/budgets-schema.js";
import { count, dollars, fields, flag, name, number, section, text } from "./sections/fields.js";
import { sourcesSchema } from "./sections/sources-schema.js";

const pattern = z.string().refine(
  (regex) => {
    try {
      return Boolean(compileCustomPattern(regex));
    } catch {
      return false;
    }
  },
  { error: "not a valid regular expression" },
);

const schema = section({
  project: section({ name: text, environment: text }),
  privacy: section({
    store_raw_io: flag,
    store_redacted_io: flag,
    hash_inputs: flag,
    hmac_salt_env: name,
    max_evidence_chars: count(0),
    redact: section({
      emails: flag,
      phone_numbers: flag,
      api_keys: flag,
      credit_cards: flag,
      jwt_tokens: flag,
      custom_patterns: z.array(z.strictObject({ name, regex: pattern })),
    }),
  }),
  sources: sourcesSchema,
  budgets: budgetsSchema,
  analyzers: section({
    ignore_fixes: z.array(name),
    retry_loops: section({ enabled: flag, min_attempts: count(2) }),
    duplicate_calls: section({ enabled: flag, min_repeats: count(1) }),
    truncated_outputs: section({ enabled: flag, max_calls_to_reask: count(1) }),
    spec_violations: section({
      enabled: flag,
      contracts: z.array(
        z.strictObject({
          name,
          span_name: name.nullish(),
          required_input_fields: fields,
          required_output_fields: fields,
        }),
      ),
    }),
    cache_misses: section({ enabled: flag, min_tokens: count(1), lifetime_seconds: count(1) }),
    multi_agent_waste: section({
      enabled: flag,
      baseline_mode: z
        .string()
        .toLowerCase()
        .pipe(z.enum(["estimated", "observed"])),
      baseline_ratio: number(z.number().gt(0).lt(1)),
      min_agents: count(2),
      min_overhead: dollars,
      min_baseline_matches: count(1),
    }),
    unused_tools: section({ enabled: flag, min_calls: count(1), min_runs: count(1) }),
    oversized_results: section({ enabled: flag, min_tokens: count(1), cap_tokens: count(1) }),
    ...Object.fromEntries(FAILURE_KINDS.map((kind) => [kind, section({ enabled: flag })])),
    excessive_retry: section({ enabled: flag, min_attempts: count(2) }),
    loop_detected: section({ enabled: flag, min_repeats: count(2) }),
    plugins: section({ enabled: flag, modules: z.array(name) }),
  }),
  pricing: section({
    enabled: flag,
    use_default_table: flag,
    models: z.array(
      z.strictObject({
        model: name,
        input_per_1m_usd: dollars,
        output_per_1m_usd: dollars,
        cache_read_per_1m_usd: dollars.optional(),
        cache_write_per_1m_usd: dollars.optional(),
      }),
    ),
  }),
  store: section({ path: name }),
});

export function parseConfig(yaml: string): Overrides {
  const document = parseDocument(yaml, { merge: true });
  const [error] = document.errors;
  if (error) {
    const where = error.linePos ? `, line ${error.linePos[0].line}` : "";
    throw new AgentProfError("config", `${CONFIG_FILE}${where}: ${error.message.replace(/ at line \d+[\s\S]*/, "")}`);
  }
  try {
    return checkConfig(document.toJS(), CONFIG_FILE);
  } catch (cause) {
    if (!(cause instanceof ReferenceError)) throw cause;
    throw new AgentProfError("config", `${CONFIG_FILE}: an alias is undefined or expands too far`);
  }
}

/** `origin` says where the values came from, for the error. */
export function checkConfig(value: unknown, origin: string, describeKey = (path: string): string => path): Overrides {
  const result = schema.safeParse(value ?? {});
  if (result.success) return result.data as Overrides;
  const problems = result.error.issues.flatMap((issue) =>
    issue.code === "unrecognized_keys"
      ? issue.keys.map((key) => `unknown key ${[...issue.path, key].join(".")}`)
      : [`${describeKey(issue.path.join(".")) || "the top level"}: ${issue.message.replace(/^Invalid input: /, "")}`],
  );
  throw new AgentProfError("config", `${origin}: ${problems.join("; ")}`);
}
