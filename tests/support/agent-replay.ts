import { readFileSync } from "node:fs";
import { join } from "node:path";
import { REPO } from "./project.js";

export const sample = (name) => join(REPO, "fixtures/agent-replay", `${name}.json`);

export const load = (name) => JSON.parse(readFileSync(sample(name), "utf8"));

export const README = load("readme-support-agent");

export const runDocument = (steps, fields = {}) => ({ run: { run_id: "run_1", agent_name: "a", ...fields }, steps });
