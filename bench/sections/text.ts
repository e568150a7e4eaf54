import { generated, type Input, repeated } from "../inputs.js";
import { interleave } from "../measure.js";
import { type Row, speedRow } from "../table.js";
import { bareLoad, ingest } from "../tasks.js";
import { VARIANTS } from "../workload-rows.js";
import { casesFor, type Section } from "./section.js";

function againstBareLoad(name: string, input: Input, runs: number): Row[] {
  const [bare, ingested] = interleave(runs, bareLoad(input), ingest(input));
  return [speedRow(name, ingested, bare)];
}

export const text: Section = {
  title: "Ingest speed against the bare load, on other text",
  cases: {
    ...casesFor(VARIANTS, async (variant, settings) =>
      againstBareLoad(`chat, ${variant}`, await generated(settings, { shape: "chat", variant }), settings.runs),
    ),
    async real(settings) {
      const name = "real exports, repeated";
      if (!settings.realFolder) return [{ measure: `${name} (needs --real)`, value: Number.NaN, unit: "ratio" }];
      return againstBareLoad(name, await repeated(settings, settings.realFolder), settings.runs);
    },
  },
};
