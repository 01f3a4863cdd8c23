import type { Socket } from "node:net";
import { basename, join } from "node:path";
import { CaseError } from "../../core/errors.js";
import { jsonIn } from "../../core/loose-json.js";
import type { ScriptRef } from "../../core/target-spec.js";
import { type Deadline, deadline, timedOut } from "../waits.js";
import type { Link, Trace } from "../watching/watcher.js";
import type { ProcessReads, ReadFiles } from "./app-files.js";
import {
  type Child,
  type ChildEnvironment,
  type Ending,
  findProgram,
  readLines,
  startChild,
  variablesFor,
} from "./child-process.js";
import { WINDOWS } from "./kill-tree.js";
import { type HostMessage, type HostVerdict, MESSAGE_FD, REQUEST_FD } from "./protocol.js";

/** One process that runs the user's functions, and the account of whose fault it is when it hangs or dies. */
export class HostProcess {
  free = true;
  /** It takes no more calls, and is killed once its last is over. */
  retired = false;
  private readonly child: Child;
  private readonly requests: Socket | undefined;
  private readonly calls = new Map<number, Call>();
  private latest: Call | undefined;
  private running: number | undefined;
  private hung = false;
  private silence: Deadline | undefined;
  private blocked: Deadline | undefined;

  constructor(
    private readonly language: Language,
    private readonly environment: ChildEnvironment,
    private readonly reads: ProcessReads,
    private readonly events: HostEvents,
    private readonly link?: Link,
  ) {
    this.child = language.start(environment);
    const { process: child, ended } = this.child;
    const pipes = (child.stdio ?? []) as unknown as (Socket | undefined)[];
    this.requests = pipes[language.requestFd];
    readLines(pipes[language.messageFd], (line) => this.receive(line), Number.POSITIVE_INFINITY);
    // Only a call in flight, through its timer, keeps our own process alive.
    for (const handle of [child, ...pipes]) handle?.unref();
    void ended.then((ending) => this.end(ending));
  }

  send(call: Call): void {
    this.free = false;
    this.retired = call.alone === true;
    this.latest = call;
    call.stage = undefined;
    this.calls.set(call.id, call);
    if (call.trace) this.link?.add(call.id, call.trace);
    this.requests?.write(call.line);
    if (this.calls.size === 1) this.expectProgress();
  }

  async close(reason: CaseError): Promise<void> {
    for (const call of this.calls.values()) call.reject(reason);
    this.calls.clear();
    this.kill();
    await this.child.ended;
  }

  private receive(line: string): void {
    // Nothing, for the half line of a host that was killed or the greeting of an interpreter's wrapper.
    const message = jsonIn(line) as HostMessage | undefined;
    if (!message || this.hung) return;
    const call = this.calls.get(message.id);
    if (message.event === "file") this.reads.note(message, call?.stage === "started" ? call.id : undefined);
    else if (message.event === "hook") this.passOn(message);
    else if (message.event === "running") this.running = message.id;
    else if (message.event === "free") {
      this.free = true;
      if (this.calls.size === 0) this.silence?.cancel();
      this.blocked?.cancel();
      this.events.onChange();
    } else if (call && (message.event === "loading" || message.event === "started")) {
      this.running = call.id;
      call.stage = message.event;
      if (call.stage === "started") this.blocked = deadline(this.language.blockedMs, this.events.onBlocked);
      this.expectProgress();
    } else if (call) this.settle(call, message);
  }

  private passOn({ id, hook }: Extract<HostMessage, { event: "hook" }>): void {
    const atImport = id === 0 && this.latest?.stage === "loading";
    void this.link?.receive(atImport ? null : id, hook)?.then((verdict) => {
      this.requests?.write(`${JSON.stringify({ call: hook.call, ...verdict } satisfies HostVerdict)}\n`);
    });
  }

  private settle(call: Call, message: HostMessage): void {
    this.calls.delete(call.id);
    const own = this.reads.finish(call.id);
    if (message.event === "returned") {
      const reading = call.stage === "started" ? this.reads.filesFor(own) : Promise.resolve({});
      reading.then((files) => call.resolve({ value: message.value, ms: message.ms, files }), call.reject);
    } else if (message.event === "threw") call.reject(new CaseError("crash", message.message));
    else if (message.event === "unloadable") call.reject(unloadable(call, message.message));
    else {
      call.reject(timedOut(this.environment.timeoutMs));
      // The function may be running still, and spending money.
      this.retired = true;
      this.events.onChange();
    }
    call.stage = undefined;
    if (this.calls.size > 0) this.expectProgress();
    else if (this.retired) this.kill();
    else if (this.free) this.silence?.cancel();
  }

  /** A healthy host ends or times out every call within the limit, so one that stays silent for longer is stuck. */
  private expectProgress(): void {
    const loading = this.running === undefined || this.latest?.stage === "loading";
    const { timeoutMs } = this.environment;
    const limit = loading ? Math.max(timeoutMs, LOAD_LIMIT_MS) : timeoutMs + this.language.graceMs;
    this.silence?.cancel();
    this.silence = deadline(limit, () => {
      this.hung = true;
      this.kill();
    });
  }

  private kill(): void {
    this.retired = true;
    this.silence?.cancel();
    for (const handle of [this.child.process, ...(this.child.process.stdio ?? [])]) (handle as Socket | null)?.ref();
    this.child.kill();
  }

  private end({ description }: Ending): void {
    this.silence?.cancel();
    this.blocked?.cancel();
    this.link?.close();
    const calls = [...this.calls.values()];
    const culprit = calls.find(({ id, alone }) => alone || id === this.running || this.running === undefined);
    if (culprit?.stage !== "started") {
      const why = this.hung ? "It did not finish loading in time." : `${this.language.name} ${description}`;
      culprit?.reject(unloadable(culprit, this.running === undefined ? `${why}${this.language.advice}` : why));
    } else if (this.hung) culprit.reject(timedOut(this.environment.timeoutMs));
    else culprit.reject(new CaseError("crash", `The process ${description}`));

    const others = calls.filter((call) => call !== culprit);
    // Where no call can be blamed, each gets a process to itself, so that a second failure is surely its own.
    for (const call of others) call.alone = !culprit && call.stage !== undefined;
    this.events.onEnd(others);
  }
}

export interface Call {
  id: number;
  script: ScriptRef;
  line: string;
  halt?: AbortSignal;
  trace?: Trace;
  stage?: "loading" | "started";
  alone?: boolean;
  resolve(returned: Returned): void;
  reject(reason: unknown): void;
}

export interface Returned {
  value: unknown;
  /** Null when another call's endless loop held this one up. */
  ms: number | null;
  files: ReadFiles;
}

export interface HostEvents {
  /** The host has become free, or has retired. */
  onChange(): void;
  /** The user's code is keeping the host from taking the next call. */
  onBlocked(): void;
  /** Gets the calls that were lost through no fault of their own. */
  onEnd(unfinished: Call[]): void;
}

/** Importing a large app can take far longer than answering with it. */
const LOAD_LIMIT_MS = 120_000;

function unloadable({ script }: Call, why: string): CaseError {
  const name = script.source === undefined ? basename(script.path) : "An inline script";
  // An inline script belongs to one case or check, so the rest of the run can go on.
  return new CaseError(script.source === undefined ? "setup" : "crash", `${name} cannot be used. ${why}`);
}

/** How to start the host for one language, and what to expect of it. */
export interface Language {
  name: string;
  start(environment: ChildEnvironment): Child;
  requestFd: number;
  messageFd: number;
  /** How long a call may block its host before more hosts are started. */
  blockedMs: number;
  /** How long the host gets to report a time-out itself, which spares the calls that share it. */
  graceMs: number;
  /** For when the host does not start. */
  advice: string;
}

/** Calls share one process, as the requests to a Node server do. */
export const javascript: Language = {
  name: "Node",
  start(environment) {
    const env = { ...variablesFor(environment), ELECTRON_RUN_AS_NODE: "1" };
    const argv = [process.execPath, join(DIST_DIR, "script-host.js")];
    const { root: cwd, log } = environment;
    const child = startChild(argv, { cwd, env, stdio: ["ignore", "pipe", "pipe", "pipe", "pipe"] }, log);
    readLines(child.process.stdout, log);
    return child;
  },
  requestFd: REQUEST_FD,
  messageFd: MESSAGE_FD,
  blockedMs: 250,
  graceMs: 1000,
  advice: "",
};

/** A process serves one call at a time on its main thread, since much Python code is not safe across threads. */
export const python: Language = {
  name: "Python",
  start(environment) {
    const argv = [interpreterFor(environment), "-u", join(DIST_DIR, "script-host.py")];
    return startChild(argv, { cwd: environment.root, env: variablesFor(environment), stdio: "pipe" }, environment.log);
  },
  requestFd: 0,
  messageFd: 1,
  blockedMs: 20,
  graceMs: 0,
  advice: ". Set EVALLENS_PYTHON to the interpreter that your app uses.",
};

/** An editor does not activate the project's virtual environment, and the system's Python lacks the app's packages. */
function interpreterFor(environment: ChildEnvironment): string {
  const { variable, root } = environment;
  const find = (program: string) => findProgram(program, root, variablesFor(environment));
  const named = variable("EVALLENS_PYTHON")?.value;
  if (named) return find(named) ?? named;
  const own = variable("VIRTUAL_ENV") ? [] : [".venv/bin/python", "venv/bin/python"];
  const usual = WINDOWS ? "python" : "python3";
  return own.map(find).find(Boolean) ?? find(usual) ?? usual;
}
