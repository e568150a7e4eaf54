/**
 * Ends the run with the tests that `needs` skipped, under what they lack. With `AGENTPROF_TEST_NO_SKIPS` set, a test
 * that was skipped for any reason is listed too, and fails the run.
 */
export class SkipReporter {
  onInit(vitest) {
    this.logger = vitest.logger;
  }

  onTestRunEnd(modules) {
    const isStrict = Boolean(process.env.AGENTPROF_TEST_NO_SKIPS);
    const byHeading = new Map();
    for (const module of modules) {
      for (const test of module.children.allTests("skipped")) {
        const { missing } = test.meta();
        if (!missing && !isStrict) continue;
        const heading = missing ? `Skipped because ${missing} was not found:` : "Skipped:";
        byHeading.set(heading, [...(byHeading.get(heading) ?? []), `  ${module.relativeModuleId} > ${test.fullName}`]);
      }
    }
    for (const [heading, lines] of byHeading) this.logger.log([heading, ...lines, ""].join("\n"));
    if (isStrict && byHeading.size > 0) {
      this.logger.error("AGENTPROF_TEST_NO_SKIPS is set, so a skipped test fails the run.");
      process.exitCode = 1;
    }
  }
}
