import { spawnSync } from "node:child_process";
import { cpus } from "node:os";
import { generated } from "../inputs.js";
import { interleave } from "../measure.js";
import { atLeast, speedRow } from "../table.js";
import { ingest } from "../tasks.js";
import type { Section } from "./section.js";

/** A container may allow only some of the machine's cores. None without taskset. */
function pinnableCores(): number[] {
  return [...cpus().keys()].filter((core) => spawnSync("taskset", ["-c", String(core), "true"]).status === 0);
}

export const cores: Section = {
  title: "Ingest on pinned cores, with a worker for each",
  cases: {
    async chat(settings) {
      const [measure, target] = ["chat: speed on two cores against one", atLeast(1.8)];
      const usable = pinnableCores();
      if (usable.length < 2) {
        return [{ measure: `${measure} (needs taskset and two cores)`, value: Number.NaN, unit: "ratio", target }];
      }
      const input = await generated(settings, { shape: "chat" });
      const pinned = (workers: number) =>
        ingest(input, { workers, launcher: ["taskset", "-c", usable.slice(0, workers).join()] });
      const [one, two] = interleave(settings.runs, pinned(1), pinned(2));
      return [speedRow(measure, two, one, target)];
    },
  },
};
