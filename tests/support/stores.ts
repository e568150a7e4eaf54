import { profile, pruneStore } from "../../src/index.js";
import { Project, stable } from "./project.js";
import { run } from "./run.js";

export const DAY = 86_400;

export async function holding(input, options = {}) {
  const project = new Project();
  await project.analyze(input, options);
  return project;
}

export const prune = (project, options) => project.use((workspace) => pruneStore(workspace, options));

export const reportOf = async (project) => stable((await project.use((workspace) => profile(workspace, []))).report);

export const count = async (project, table) => (await project.sql(`SELECT count(*) AS n FROM ${table}`))[0].n;

export const chat = (id, day) =>
  run({ id, at: day * DAY }, (trace) => trace.model({ input: `words of ${id}`, cost: 0.01 }));
