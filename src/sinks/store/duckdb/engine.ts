import type { DuckDBInstance } from "@duckdb/node-api";
import { Appender, BatchScan } from "./appender.js";
import client from "./client.cjs";
import { Connection } from "./connection.js";

const { api } = client;

export interface EngineLimits {
  memoryMegabytes: number;
  threads: number;
}

/** `spillFolder` is where DuckDB may spill; empty for nowhere. It never fetches or loads an extension. */
export function instanceSettings(
  { memoryMegabytes, threads }: EngineLimits,
  spillFolder: string,
): Record<string, string> {
  return {
    autoinstall_known_extensions: "false",
    autoload_known_extensions: "false",
    memory_limit: `${memoryMegabytes}MB`,
    threads: String(threads),
    temp_directory: spillFolder,
  };
}

/** A DuckDB instance in memory, to which files are attached. */
export class Engine {
  private readonly batchScan = new BatchScan();

  private constructor(
    private readonly instance: DuckDBInstance,
    private readonly limits: EngineLimits,
  ) {}

  static async start(limits: EngineLimits, spillFolder: string): Promise<Engine> {
    const instance = await api.DuckDBInstance.create(":memory:", {
      ...instanceSettings(limits, spillFolder),
      // By default five row groups of each table wait, uncompressed, to be written together.
      write_buffer_row_group_count: "1",
    });
    const engine = new Engine(instance, limits);
    const native = await instance.connect();
    engine.batchScan.register(native);
    native.closeSync();
    return engine;
  }

  /** Any number may query at once, but only one may append. */
  async connect(signal?: AbortSignal): Promise<Connection> {
    const native = await this.instance.connect();
    const appender = new Appender(native, this.batchScan, this.limits.threads);
    return new Connection(native, appender, this.limits.memoryMegabytes, signal);
  }

  close(): void {
    this.instance.closeSync();
  }
}
