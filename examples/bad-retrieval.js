// The search finds nothing on the topic, and the model answers all the same: `bad_retrieval`.
import { trace } from "agentprof/record";
import { mockModel, runAgent, say, searchHelp } from "./mocks.js";

const task = "How long is the warranty on lamps?";
const model = mockModel([say("The warranty on lamps is five years.")]);

const { result } = await trace({ agent: "support", task }, async () => {
  const articles = await searchHelp(task);
  return runAgent(model, task, { notes: articles.map(({ text }) => text).join("\n") });
});
console.log(result);
