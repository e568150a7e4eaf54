// The benchmark's options.
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { parseArgs } from "node:util";

const USAGE = `Usage: npm run bench -- [options]
  --size MB       Of each input. Every other size scales with it [300]
  --runs N        Of each task, for the median [3]
  --only REGEX    The cases whose SECTION/CASE starts with a match, slow or not
  --large         Run the slow sections too
  --real FOLDER   Also repeat the Langfuse exports found there
  --dir FOLDER    Where inputs are kept between benchmarks
  --reuse-stores  Time commands on the stores that an earlier benchmark built`;

/** The targets are stated for this size. */
const FULL_MEGABYTES = 300;

export interface Settings {
  megabytes: number;
  /** 1 at the size for which the targets are stated. */
  scale: number;
  runs: number;
  only: RegExp | undefined;
  large: boolean;
  realFolder: string | undefined;
  cacheFolder: string;
  reuseStores: boolean;
}

export function readSettings(): Settings {
  const { values } = parseArgs({
    options: {
      size: { type: "string", default: String(FULL_MEGABYTES) },
      runs: { type: "string", default: "3" },
      only: { type: "string" },
      large: { type: "boolean", default: false },
      real: { type: "string" },
      dir: { type: "string", default: join(tmpdir(), "agentprof-bench") },
      "reuse-stores": { type: "boolean", default: false },
      help: { type: "boolean" },
    },
  });
  const megabytes = Number(values.size);
  const runs = Number(values.runs);
  if (values.help || !(megabytes > 0 && Number.isInteger(runs) && runs > 0)) throw new Error(USAGE);
  return {
    megabytes,
    scale: megabytes / FULL_MEGABYTES,
    runs,
    only: values.only === undefined ? undefined : new RegExp(`^(?:${values.only})`),
    large: values.large,
    realFolder: values.real,
    cacheFolder: resolve(values.dir),
    reuseStores: values["reuse-stores"],
  };
}
