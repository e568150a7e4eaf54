import { cpSync } from "node:fs";
import { checkReported } from "../check.js";
import { CLI, inEmptyFolder, interleave, type Measurement, runNode, script } from "../measure.js";
import { OPERATIONS, type Operation } from "../operations.js";
import { type BenchStore, benchStores } from "../stores.js";
import { timeRow } from "../table.js";
import { TARGET_WORKERS } from "../tasks.js";
import { casesFor, type Section } from "./section.js";

type Runner = (name: string, operation: Operation, store: BenchStore) => [Measurement, result: unknown];

const asCommand: Runner = (name, { args, isText }, store) => {
  const general = ["--workers", String(TARGET_WORKERS), ...(isText ? [] : ["--json"])];
  const [measured, stdout] = runNode([CLI, ...name.split(" "), ...general, ...(args?.(store) ?? [])], store.root);
  return [measured, isText ? stdout : JSON.parse(stdout)];
};

const asLibraryCall: Runner = (name, _, store) => {
  const [measured, stdout] = runNode([script("library-call.js"), name, JSON.stringify(store)], store.root);
  const { times, result } = JSON.parse(stdout);
  return [{ ...measured, ...times }, result];
};

function measure(runner: Runner, name: string, store: BenchStore): Measurement {
  const operation = OPERATIONS[name] as Operation;
  const inCopy = (root: string): ReturnType<Runner> => {
    cpSync(store.root, root, { recursive: true });
    for (const args of operation.before ?? []) runNode(args, root);
    return runner(name, operation, { ...store, root });
  };
  const [measured, result] = operation.changes ? inEmptyFolder(inCopy) : runner(name, operation, store);
  checkReported(name, operation.read(result as never), { ...store.truth, ok: true });
  return measured;
}

function onBothStores(names: string[], runner: Runner): Section["cases"] {
  return casesFor(names, async (name, settings) => {
    const { tiny, large } = await benchStores(settings);
    const on = (store: BenchStore) => () => measure(runner, name, store);
    const [yardstick, subject] = interleave(settings.runs, on(tiny), on(large));
    return [timeRow(name, subject, yardstick)];
  });
}

export const commands: Section = {
  title: "Each command's time on a large store (a million spans at full size), against a tiny one",
  slow: true,
  cases: onBothStores(Object.keys(OPERATIONS), asCommand),
};

export const library: Section = {
  title: "Likewise for the library call behind a command, on an open workspace",
  slow: true,
  cases: onBothStores(
    Object.keys(OPERATIONS).filter((name) => OPERATIONS[name]?.call),
    asLibraryCall,
  ),
};
