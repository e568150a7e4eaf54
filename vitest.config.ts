import { availableParallelism } from "node:os";
import { defineConfig } from "vitest/config";
import { EndToEndFirst } from "./tests/support/sequencer.js";
import { SkipReporter } from "./tests/support/skip-reporter.js";

export default defineConfig({
  // The default leaves out .cts.
  oxc: { include: /\.(c?ts|tsx)$/ },
  test: {
    include: ["tests/**/*.test.ts"],
    globalSetup: "tests/support/build.ts",
    setupFiles: "tests/support/each-file.ts",
    reporters: ["default", new SkipReporter()],
    // Loading the library takes longer than most files' tests, so a process loads it once for all its files.
    isolate: false,
    // Vitest's default leaves a core idle. The extra process works while another waits for the disk or a server.
    maxWorkers: availableParallelism() + 1,
    sequence: { sequencer: EndToEndFirst },
    testTimeout: 120_000,
    hookTimeout: 120_000,
  },
});
