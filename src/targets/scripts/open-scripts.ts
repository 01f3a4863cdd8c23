import { CaseError } from "../../core/errors.js";
import type { ScriptRef } from "../../core/target-spec.js";
import { onAbort, type Stops } from "../waits.js";
import { MODEL_PATH } from "../watching/protocol.js";
import { Link, type Trace, type Watcher } from "../watching/watcher.js";
import { AppFiles, ProcessReads } from "./app-files.js";
import type { ChildEnvironment } from "./child-process.js";
import {
  type Call,
  type HostEvents,
  HostProcess,
  javascript,
  type Language,
  python,
  type Returned,
} from "./host-process.js";
import type { HostRequest } from "./protocol.js";

/**
 * Calls functions in the user's code, and starts no process until the first call. All reject with a `CaseError`: `setup`
 * if the code cannot be loaded, else `crash`.
 */
export function openScripts(environment: ChildEnvironment, watcher?: Watcher) {
  const pools = new Map<Language, HostPool>();
  /** Also gives the time that the function itself took. With null for `args`, it is only loaded and found. */
  const call: HostPool["call"] = (script, args, signals, trace) => {
    const language = /\.py$/i.test(script.path) ? python : javascript;
    const pool = pools.get(language) ?? new HostPool(language, environment, watcher);
    pools.set(language, pool);
    return pool.call(script, args, signals, trace);
  };
  return {
    call,
    run: async (script: ScriptRef, args: unknown[]) => (await call(script, args)).value,
    load: async (script: ScriptRef): Promise<void> => void (await call(script, null)),
    close: async (): Promise<void> => void (await Promise.all([...pools.values()].map((pool) => pool.close()))),
  };
}

/** Hands calls to host processes: one process while it keeps up, and more while the user's code blocks it. */
class HostPool {
  private readonly hosts = new Set<HostProcess>();
  private readonly waiting: Call[] = [];
  private readonly files: AppFiles;
  private allowed = 1;
  private lastId = 0;

  constructor(
    private readonly language: Language,
    private readonly environment: ChildEnvironment,
    private readonly watcher?: Watcher,
  ) {
    this.files = new AppFiles(environment);
  }

  call(script: ScriptRef, args: unknown[] | null, signals?: Stops, trace?: Trace): Promise<Returned> {
    const id = ++this.lastId;
    let forget: (() => void) | undefined;
    return new Promise<Returned>((resolve, reject) => {
      signals?.signal.throwIfAborted();
      const { timeoutMs } = this.environment;
      const watch = this.watcher && MODEL_PATH.source;
      const line = `${JSON.stringify({ id, script, args, timeoutMs, watch } satisfies HostRequest)}\n`;
      forget = signals && onAbort(signals.signal, reject);
      this.waiting.push({ id, script, line, halt: signals?.halt, trace, resolve, reject });
      this.dispatch();
    }).finally(() => forget?.());
  }

  async close(): Promise<void> {
    const closed = new CaseError("unscored", "The run ended before this call did.");
    for (const call of this.waiting.splice(0)) call.reject(closed);
    await Promise.all([...this.hosts].map((host) => host.close(closed)));
  }

  private dispatch(): void {
    for (let call = this.waiting[0]; call; call = this.waiting[0]) {
      if (call.halt?.aborted) call.reject(call.halt.reason);
      else {
        const host = call.alone ? this.start() : this.freeHost();
        if (!host) return;
        host.send(call);
      }
      this.waiting.shift();
    }
  }

  private freeHost(): HostProcess | undefined {
    let serving = 0;
    for (const host of this.hosts) {
      if (host.retired) continue;
      if (host.free) return host;
      serving++;
    }
    return serving < this.allowed ? this.start() : undefined;
  }

  private start(): HostProcess {
    const events: HostEvents = {
      onChange: () => this.dispatch(),
      onBlocked: () => {
        this.allowed = Math.min(this.allowed + 2, MOST_PROCESSES);
        this.dispatch();
      },
      onEnd: (unfinished) => {
        this.hosts.delete(host);
        this.waiting.unshift(...unfinished);
        this.dispatch();
      },
    };
    const link = this.watcher && new Link(this.watcher);
    const host = new HostProcess(this.language, this.environment, new ProcessReads(this.files), events, link);
    this.hosts.add(host);
    return host;
  }
}

const MOST_PROCESSES = 32;
