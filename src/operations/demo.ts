import { rmSync } from "node:fs";
import { join, resolve } from "node:path";
import { Readable } from "node:stream";
import { STORY_CONTRACTS, storyRows } from "../demo/story.js";
import { DEFAULT_CONFIG, withOverrides } from "../workspace/config.js";
import { type WorkspaceOptions, withWorkspace } from "../workspace/workspace.js";
import { type ProfileResult, profile } from "./profile.js";
import { writeConfig } from "./setup.js";

export interface DemoOptions extends Pick<WorkspaceOptions, "root" | "workers" | "logger"> {
  /** A generated week of a fleet of agents, instead of the two small runs. */
  gallery?: boolean;
}

export interface DemoResult extends ProfileResult {
  /** The demo's own workspace, in which other commands can be tried. */
  root: string;
  /** The total, and the largest single issue. */
  story: [string, string];
}

/** Profiles bundled traces under `agentprof-demo/`, leaving any workspace in `root` alone. */
export async function demo(options: DemoOptions = {}): Promise<DemoResult> {
  const folder = resolve(options.root ?? ".", "agentprof-demo");
  const name = options.gallery ? "gallery" : "demo";
  const root = options.gallery ? join(folder, name) : folder;
  const fleet = options.gallery ? await import("../demo/gallery/fleet.js") : null;
  const contracts = fleet?.FLEET_CONTRACTS ?? STORY_CONTRACTS;
  await writeConfig(
    root,
    withOverrides(DEFAULT_CONFIG, { project: { name }, analyzers: { spec_violations: { contracts } } }),
  );
  rmSync(join(root, ".agentprof"), { recursive: true, force: true });

  function* lines(): Generator<string> {
    for (const row of fleet?.generateFleet().rows ?? storyRows()) yield `${JSON.stringify(row)}\n`;
  }
  const result = await withWorkspace({ workers: options.workers, logger: options.logger, root, env: {} }, (workspace) =>
    profile(workspace, ["-"], { stdin: Readable.from(lines()), reportId: name, outputDir: join(folder, "reports") }),
  );
  const { summary, issues } = result.report;
  const story: DemoResult["story"] = [
    `AgentProf found ${summary.issue_count} issue(s) and $${summary.total_wasted_cost_usd} of estimated wasted spend.`,
    `Top finding: ${issues[0]?.title ?? "none"}.`,
  ];
  return { ...result, root, story };
}
