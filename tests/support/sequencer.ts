import { BaseSequencer } from "vitest/node";

const isEndToEnd = ({ moduleId }) => moduleId.includes("/tests/e2e/");

/** Vitest starts with the largest files. Those in `e2e/` are small but slow, and one left to the end would run alone. */
export class EndToEndFirst extends BaseSequencer {
  async sort(files) {
    const sorted = await super.sort(files);
    return [...sorted.filter(isEndToEnd), ...sorted.filter((file) => !isEndToEnd(file))];
  }
}
