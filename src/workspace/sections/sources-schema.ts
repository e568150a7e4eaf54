import * as z from "zod";
import { SPAN_KINDS } from "../../stages/decode/spans.js";
import { name, section, text } from "./fields.js";
import { SPAN_FIELDS } from "./sources.js";

const mapping = z.strictObject({
  name: name.transform((value) => value.toLowerCase()),
  fields: section(Object.fromEntries(SPAN_FIELDS.map((field) => [field, name]))).refine(
    (fields) => Boolean(fields.start_time),
    { error: "start_time must be mapped" },
  ),
  kinds: z.record(z.string(), z.enum(SPAN_KINDS)).nullish(),
});

export const sourcesSchema = section({
  langfuse: section({ host_env: name, public_key_env: name, secret_key_env: name, default_lag: text }),
  phoenix: section({ host_env: name, api_key_env: name, project: name, default_lag: text }),
  mappings: z.array(mapping),
});
