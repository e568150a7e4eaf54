export interface Abortable {
  /** Stops the call, which then rejects with the signal's reason. What was committed stays, and the workspace is usable. */
  signal?: AbortSignal;
}

/** Stops waiting when the signal fires. The work itself goes on, and its result or failure is dropped. */
export function unlessAborted<T>(work: Promise<T>, signal: AbortSignal | undefined): Promise<T> {
  if (!signal) return work;
  return new Promise((resolve, reject) => {
    const abort = (): void => reject(signal.reason);
    if (signal.aborted) abort();
    signal.addEventListener("abort", abort);
    work.then(resolve, reject).finally(() => signal.removeEventListener("abort", abort));
  });
}
