import { MessageChannel, type MessagePort } from "node:worker_threads";
import type { Chunk } from "../stages/read/chunk.js";
import { recycle } from "../stages/read/spare-buffers.js";

// A log's lines depend on one another, so one task reads them all. It is given the first chunk, and asks for each of the
// others through a port, so that the log is never in memory whole.

/** Closing the port would not do: that takes a turn of the worker's event loop, which is blocked while it has no task. */
const DONE = "done";

/** The main thread's side. `done` gives the fault that cut the log short, if any. */
export function serveChunks(chunks: AsyncIterator<Chunk>): {
  port: MessagePort;
  done: Promise<unknown>;
  close(): void;
} {
  const { port1: near, port2: port } = new MessageChannel();
  let sending = Promise.resolve();
  let failure: unknown;
  const send = async (): Promise<void> => {
    const next = await chunks.next().catch((error) => {
      failure = error;
    });
    const chunk = next && !next.done ? next.value : null;
    near.postMessage(chunk, chunk ? [chunk.bytes.buffer as ArrayBuffer] : []);
  };
  near.on("message", (spent: ArrayBuffer | null | typeof DONE) => {
    if (spent === DONE) return near.close();
    if (spent) recycle(spent);
    sending = sending.then(send);
  });
  const done = new Promise((resolve) => near.once("close", resolve)).then(() => sending).then(() => failure);
  return { port, done, close: () => near.close() };
}

/** The worker's side. The next chunk is on its way while one is being read. */
export async function* requestChunks(port: MessagePort): AsyncGenerator<Chunk> {
  const request = (spent: ArrayBuffer | null): Promise<Chunk | null> =>
    new Promise((resolve) => {
      const gone = (): void => resolve(null);
      port.once("close", gone).once("message", (chunk) => {
        port.off("close", gone);
        resolve(chunk);
      });
      port.postMessage(spent, spent ? [spent] : []);
    });
  let spent: ArrayBuffer | null = null;
  for (let chunk = await request(null); chunk; ) {
    const next = request(spent);
    yield chunk;
    spent = chunk.bytes.buffer as ArrayBuffer;
    chunk = await next;
  }
}

export function endRequests(port: MessagePort): void {
  port.postMessage(DONE);
  port.close();
}
