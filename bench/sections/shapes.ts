import { generated } from "../inputs.js";
import { interleave, type Measurement } from "../measure.js";
import { atLeast, atMost, type Row, speedRow, timeRow, under } from "../table.js";
import { bareLoad, ingest, profile } from "../tasks.js";
import { SHAPES, type Shape } from "../workload-rows.js";
import { casesFor, type Section } from "./section.js";

const SPEED_TARGETS: Record<Shape, number> = { chat: 1, rag: 2, dense: 0.3 };

export const shapes: Section = {
  title: "Ingest and profile of JSONL",
  cases: casesFor(SHAPES, async (shape, settings) => {
    const input = await generated(settings, { shape });
    const [bare, ingested, profiled] = interleave(settings.runs, bareLoad(input), ingest(input), profile(input));
    const storeRow = (command: string, { storeBytes = Number.NaN }: Measurement): Row => ({
      measure: `${shape}: store after ${command}, of the export`,
      value: storeBytes / input.truth.bytes,
      unit: "share",
      target: shape === "chat" ? under(0.08) : undefined,
    });
    return [
      speedRow(`${shape}: ingest speed against the bare load`, ingested, bare, atLeast(SPEED_TARGETS[shape])),
      timeRow(`${shape}: profile time against ingest`, profiled, ingested, atMost(1.5)),
      {
        measure: `${shape}: main thread's share of ingest's CPU time`,
        value: ingested.mainThreadShare,
        unit: "share",
        target: under(0.1),
      },
      storeRow("ingest", ingested),
      storeRow("profile", profiled),
    ];
  }),
};
