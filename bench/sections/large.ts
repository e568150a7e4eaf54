import { generated, session, smallSpans } from "../inputs.js";
import { inEmptyFolder, type Measurement } from "../measure.js";
import { atMost, type Row, timeRow, under, whole } from "../table.js";
import { profile, readInto } from "../tasks.js";
import type { Truth } from "../workload.js";
import { SESSION_FORMATS } from "../workload-session.js";
import { GROUPINGS, type Grouping } from "../workload-small-spans.js";
import { casesFor, type Section } from "./section.js";

const LINEAR = atMost(11);
const SMALLER_CHAT_MEGABYTES = 1000;
const SMALLER_SPANS: Record<Grouping, number> = { "one-trace": 10_000, "one-span-traces": 100_000 };
const SHORTER_SESSION_TURNS = 1200;
/** What is hardest on the analysis, all at once. */
const HARD_SESSION = { usage: "uneven", cache: "both", toolNames: 40, hugeEvery: 200, troubled: true } as const;

function memoryRow(name: string, subject: Measurement): Row {
  return { measure: `${name}: peak memory`, value: subject.peakBytes, unit: "bytes", target: under(1e9), subject };
}

function together(first: Truth, second: Truth): Truth {
  const sum = { ...first };
  for (const key of Object.keys(sum) as (keyof Truth)[]) sum[key] += second[key];
  return sum;
}

export const large: Section = {
  title: "Profile of large inputs, one run each",
  slow: true,
  cases: {
    async chat(settings) {
      const megabytes = SMALLER_CHAT_MEGABYTES * settings.scale;
      const smaller = await generated(settings, { shape: "chat", megabytes });
      const larger = await generated(settings, { shape: "chat", megabytes: megabytes * 10 });
      const afterSpans = larger.truth.spans;
      const more = await generated(settings, { shape: "chat", megabytes: megabytes / 10, seed: 2, afterSpans });
      const truth = { ...together(larger.truth, more.truth), bytes: more.truth.bytes };
      const small = profile(smaller)();
      const [first, second] = inEmptyFolder((folder) => [
        readInto(folder, "profile", larger),
        readInto(folder, "profile", { path: more.path, truth }),
      ]) as [Measurement, Measurement];
      const name = `chat, ${whole(megabytes * 10)} MB`;
      return [
        memoryRow(`chat, ${whole(megabytes)} MB`, small),
        memoryRow(name, first),
        timeRow(`${name}: time against a tenth`, first, small, LINEAR),
        { ...timeRow(`${name}: 1% more, of the first run's time`, second, first, under(0.15)), unit: "share" },
      ];
    },
    ...casesFor(GROUPINGS, async (grouping, settings) => {
      const spans = Math.ceil(SMALLER_SPANS[grouping] * settings.scale);
      const small = profile(await smallSpans(settings, grouping, spans))();
      const big = profile(await smallSpans(settings, grouping, spans * 10))();
      const name = `${grouping}, ${whole(spans * 10)} spans`;
      return [timeRow(`${name}: time against a tenth`, big, small, LINEAR), memoryRow(name, big)];
    }),
    async session(settings) {
      const turns = Math.ceil(SHORTER_SESSION_TURNS * settings.scale);
      const rows: Row[] = [];
      for (const format of SESSION_FORMATS) {
        const short = profile(await session(settings, { ...HARD_SESSION, format, turns }))();
        const long = profile(await session(settings, { ...HARD_SESSION, format, turns: turns * 10 }))();
        const name = `${format} session, ${whole(turns * 10)} turns`;
        rows.push(timeRow(`${name}: time against a tenth`, long, short, LINEAR), memoryRow(name, long));
      }
      return rows;
    },
  },
};
