// Preloaded into a timed process, this records what it used. It is CommonJS, since --import would slow start-up.
import fs = require("node:fs");
import threads = require("node:worker_threads");

function readProc(file: string): string {
  return fs.existsSync(`/proc/self/${file}`) ? fs.readFileSync(`/proc/self/${file}`, "utf8") : "";
}

/** User and system time are the 12th and 13th fields after the program's name. NaN without /proc. */
function cpuTicks(file: string): number {
  const fields = readProc(file)
    .replace(/^.*\) /s, "")
    .split(" ");
  return Number(fields[11]) + Number(fields[12]);
}

const file = process.env.BENCH_USAGE_FILE;
if (file && threads.isMainThread) {
  process.on("exit", () => {
    const { maxRSS, userCPUTime, systemCPUTime } = process.resourceUsage();
    // On Linux, maxRSS starts from the size of the parent process.
    const peakKilobytes = Number(/VmHWM:\s*(\d+)/.exec(readProc("status"))?.[1] ?? maxRSS);
    const mainThreadShare = cpuTicks(`task/${process.pid}/stat`) / cpuTicks("stat");
    fs.writeFileSync(file, [(userCPUTime + systemCPUTime) / 1e6, peakKilobytes * 1024, mainThreadShare].join(" "));
  });
}
