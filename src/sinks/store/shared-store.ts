import { storeExists } from "../../config/paths.js";
import type { Abortable } from "../../model/abort.js";
import { unlessAborted } from "../../model/abort.js";
import { isCausedBy, machineFailure } from "../../model/error-causes.js";
import { AgentProfError } from "../../model/errors.js";
import type { Access } from "./attach.js";
import type { Store } from "./store.js";
import type { OpenOptions, StoreFile } from "./store-file.js";
import { Turns } from "./turns.js";

/** Long enough for a program's next call to find the file open and its pages cached. */
const IDLE_MILLISECONDS = 500;

export interface StoreRequest {
  /** Make a store if there is none. Reading never does. */
  create?: boolean;
  anyFormat?: boolean;
}

/** What a call can do while it has the store to itself. Each `Store` lasts until the next is asked for. */
export interface SoleUse {
  /** Whether the file was open for writing when the call began. */
  readonly wasWritable: boolean;
  /** For `read`, a file that is open for writing stays so. */
  open(access: Access, request?: StoreRequest): Promise<Store>;
  /** Gives the write lock back, so that other processes can read. */
  reopenForReading(): Promise<Store>;
  /** Lets this workspace's other reads run beside the rest of the call. */
  share(): void;
}

/**
 * A store that many calls use at once. Reads run side by side, each on its own connection; a call that writes has the
 * store to itself. The file opens on first use, and DuckDB is not loaded until then.
 */
export class SharedStore {
  private readonly turns = new Turns();
  private file: Promise<StoreFile> | undefined;
  private idleTimer: NodeJS.Timeout | undefined;

  constructor(
    readonly path: string,
    private readonly options: Omit<OpenOptions, "signal" | "anyFormat">,
    private readonly beforeWriting: () => void,
  ) {}

  get exists(): boolean {
    return storeExists(this.path);
  }

  async read<T>({ signal }: Abortable, work: (store: Store) => Promise<T>): Promise<T> {
    const turn = await this.turns.take("shared", signal);
    let store: Store | undefined;
    try {
      store = await connectTo(await this.openForReading(signal), signal);
      return await work(store);
    } catch (error) {
      throw explained(error, signal);
    } finally {
      await store?.connection.close();
      turn.end();
      this.releaseWhenIdle();
    }
  }

  write<T>(options: Abortable & StoreRequest, work: (store: Store) => Promise<T>): Promise<T> {
    return this.alone(options, async (use) => work(await use.open("write", options)));
  }

  async alone<T>({ signal }: Abortable, work: (use: SoleUse) => Promise<T>): Promise<T> {
    const turn = await this.turns.take("alone", signal);
    let store: Store | undefined;
    let isShared = false;
    let mustClose = false;
    const disconnect = async (): Promise<void> => {
      await store?.connection.close();
      store = undefined;
    };
    const open = async (access: Access, request: StoreRequest = {}, exactly = access === "write"): Promise<Store> => {
      mustClose ||= request.anyFormat === true;
      if (exactly && (await this.file)?.access !== access) {
        await disconnect();
        await this.closeFile();
      }
      store ??= await connectTo(await this.openFile(access, request, signal), signal);
      return store;
    };
    try {
      return await work({
        wasWritable: (await this.file)?.access === "write",
        open,
        reopenForReading: () => open("read", {}, true),
        share() {
          isShared = true;
          turn.share();
        },
      });
    } catch (error) {
      // A write that was cut short may leave DuckDB detached, throttled or invalid. Opening it again mends all three.
      mustClose ||= !isShared;
      throw explained(error, signal);
    } finally {
      await disconnect();
      await (mustClose ? this.closeFile() : Promise.resolve()).finally(turn.end);
      this.releaseWhenIdle();
    }
  }

  /**
   * Waits for the calls under way, and lets other processes have the file. It opens again on next use. No call begins
   * before `meanwhile` ends.
   */
  async release(meanwhile?: () => Promise<void>): Promise<void> {
    const turn = await this.turns.take("alone");
    await Promise.all([meanwhile?.(), this.closeFile()]).finally(turn.end);
  }

  /** An open workspace that is doing nothing must not keep other processes waiting. */
  private releaseWhenIdle(): void {
    clearTimeout(this.idleTimer);
    this.idleTimer = setTimeout(() => {
      if (this.turns.isIdle) this.release().catch(() => {});
    }, IDLE_MILLISECONDS).unref();
  }

  /** Reads share one opening. If the call that began it is aborted, another takes over. */
  private async openForReading(signal: AbortSignal | undefined): Promise<StoreFile> {
    for (;;) {
      const isMine = this.file === undefined;
      const opening = this.openFile("read", {}, signal);
      try {
        return await (isMine ? opening : unlessAborted(opening, signal));
      } catch (error) {
        if (isMine || signal?.aborted || (error as Error).name !== "AbortError") throw error;
      }
    }
  }

  private openFile(
    access: Access,
    { create = false, anyFormat }: StoreRequest,
    signal?: AbortSignal,
  ): Promise<StoreFile> {
    const open = async (): Promise<StoreFile> => {
      if (!create && !this.exists) throw noStore();
      if (access === "write") this.beforeWriting();
      const { StoreFile } = await import("./store-file.js");
      return StoreFile.open(this.path, access, { ...this.options, anyFormat, signal });
    };
    this.file ??= open().catch((error) => {
      this.file = undefined;
      throw isCausedBy(error, "unwritable") ? unwritable(this.path, error) : error;
    });
    return this.file;
  }

  private async closeFile(): Promise<void> {
    const file = await this.file;
    this.file = undefined;
    await file?.close();
  }
}

function noStore(): AgentProfError {
  const advice = "Run `agentprof profile PATH` or `agentprof init` first.";
  return new AgentProfError("not_found", `There is no store in this folder. ${advice}`);
}

function unwritable(path: string, cause: unknown): AgentProfError {
  const message =
    `This command needs to open ${path} for writing, and is not permitted to. ` +
    "Run it where you can write, or name another place with --db. `agentprof check FILE` needs no store.";
  return new AgentProfError("store", message, { cause });
}

async function connectTo(file: StoreFile, signal: AbortSignal | undefined): Promise<Store> {
  const { Store } = await import("./store.js");
  return new Store(file, await file.connect(signal));
}

function explained(error: unknown, signal: AbortSignal | undefined): unknown {
  return signal?.aborted ? signal.reason : (machineFailure(error) ?? error);
}
