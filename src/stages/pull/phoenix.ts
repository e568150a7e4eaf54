import { AgentProfError } from "../../model/errors.js";
import type { Config } from "../../workspace/config.js";
import { Api, type Patience } from "./api.js";
import { byCursor, isoTime, type Remote, readHost } from "./remote.js";

const SPANS_PER_PAGE = 1000;

export function phoenixRemote(
  { sources }: Config,
  env: NodeJS.ProcessEnv,
  patience: Patience,
  project = sources.phoenix.project,
): Remote {
  const { host_env, api_key_env, default_lag } = sources.phoenix;
  const key = env[api_key_env]?.trim();
  if (key && /[^!-~]/.test(key)) throw new AgentProfError("config", `${api_key_env} holds characters that no key has.`);
  const api = new Api(readHost(env, host_env), key ? `Bearer ${key}` : undefined, api_key_env, patience);
  const path = `/v1/projects/${encodeURIComponent(project)}/spans`;
  return {
    api,
    project,
    lag: default_lag,
    pages: ({ from, to }) =>
      byCursor(
        api,
        path,
        { start_time: isoTime(from), end_time: isoTime(to), limit: SPANS_PER_PAGE },
        (body) => body.next_cursor,
      ),
  };
}
