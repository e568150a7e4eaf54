import { name, section, text } from "./fields.js";

export const sourcesSchema = section({
  langfuse: section({ host_env: name, public_key_env: name, secret_key_env: name, default_lag: text }),
});
