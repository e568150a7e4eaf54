import type { SourceSettings } from "../../config/settings.js";
import { AgentProfError } from "../../model/errors.js";
import { Api, type RetryOptions } from "./api.js";
import { byCursor, queryTime, type Remote, readHost, readLag } from "./remote.js";

const SPANS_PER_PAGE = 1000;

export function phoenixRemote(
  sources: SourceSettings,
  env: NodeJS.ProcessEnv,
  retrying: RetryOptions,
  project = sources.phoenix.project,
): Remote {
  const { host_env, api_key_env, default_lag } = sources.phoenix;
  const key = env[api_key_env]?.trim();
  if (key && /[^!-~]/.test(key)) throw new AgentProfError("config", `${api_key_env} holds characters that no key has.`);
  const api = new Api(readHost(env, host_env), key ? `Bearer ${key}` : undefined, api_key_env, retrying);
  const path = `/v1/projects/${encodeURIComponent(project)}/spans`;
  return {
    api,
    project,
    lag: readLag(default_lag, "phoenix"),
    pages: ({ from, to }) =>
      byCursor(
        api,
        path,
        { start_time: queryTime(from), end_time: queryTime(to), limit: SPANS_PER_PAGE },
        (body) => body.next_cursor,
      ),
  };
}
