import type { ChildProcess, StdioOptions } from "node:child_process";
import { extname, resolve } from "node:path";
import type { Readable } from "node:stream";
import launch from "cross-spawn";
import which from "which";
import type { Environment } from "../environment.js";
import { guardGroup, killTree, WINDOWS } from "./kill-tree.js";

export interface ChildEnvironment extends Environment {
  /** Variables that win over any other. */
  overrides?: Record<string, string>;
}

export interface Child {
  process: ChildProcess;
  /** Resolves once the process has ended and its output is read. */
  ended: Promise<Ending>;
  /** Kills the process and all that it started. */
  kill(): void;
}

export interface Ending {
  /** How it ended, such as "exited with code 3", with the end of its standard error. */
  description: string;
  ok: boolean;
  started: boolean;
}

/** Starts the user's code, without a shell, in such a way that it cannot outlive this process. */
export function startChild(
  [program = "", ...args]: string[],
  options: { cwd: string; env: NodeJS.ProcessEnv; stdio: StdioOptions },
  log: Environment["log"],
): Child {
  const child = launch(program, args, { ...options, detached: !WINDOWS, windowsHide: true });
  const { pid } = child;
  let alive = pid !== undefined;
  let killed = false;
  const closePipes = () => {
    for (const stream of child.stdio ?? []) stream?.destroy();
  };
  // Nothing may wait for ever on a process that cannot be killed, such as an administrator's.
  const giveUp = () => {
    closePipes();
    child.unref();
    end({ description: "could not be stopped", ok: false, started: true });
  };
  const kill = () => {
    if (!alive || killed || pid === undefined) return;
    killed = true;
    void killTree(child, pid).then(() => setTimeout(() => alive && giveUp(), KILL_MS).unref());
  };
  if (pid !== undefined) guardGroup(pid, true);
  // A process that ends without reading its input breaks the pipe; how it ended is the better message.
  for (const stream of child.stdio ?? []) stream?.on("error", () => {});

  let stderr = "";
  readLines(child.stderr, (line) => {
    stderr = `${stderr}\n${line}`.slice(-STDERR_TAIL);
    log(line);
  });
  let end: (ending: Ending) => void;
  const ended = new Promise<Ending>((settle) => {
    end = settle;
    child.on("error", ({ message, code }: NodeJS.ErrnoException) => {
      if (killed && alive) return giveUp();
      const why = code === "ENOENT" ? `there is no program named "${program}"` : message;
      end({ description: `could not be started: ${why}`, ok: false, started: false });
    });
    child.on("exit", () => {
      alive = false;
      if (pid !== undefined && !WINDOWS) void killTree(child, pid);
      if (pid !== undefined) guardGroup(pid, false);
      // A daemon that it left behind could hold the pipes open for ever.
      setTimeout(() => setImmediate(closePipes), DRAIN_MS).unref();
    });
    child.on("close", (code, signal) => {
      const how = signal ? `was killed by ${signal}` : `exited with code ${code}`;
      end({ description: stderr.trim() ? `${how}: ${stderr.trim()}` : how, ok: code === 0, started: true });
    });
  });
  return { process: child, ended, kill };
}

/**
 * The path of a program. A test file is shared between systems, so where there is none of that name, it is taken as
 * this system writes it: `python3` may be `python` or `py`, and `.venv/bin/python` may be `.venv\Scripts\python.exe`.
 */
export function findProgram(program: string, cwd: string, env: NodeJS.ProcessEnv): string | undefined {
  const slashed = program.replaceAll("\\", "/");
  const local = WINDOWS
    ? slashed.replace(/\/bin\/([^/]+)$/, "/Scripts/$1").replace(/\/python3$/, "/python")
    : slashed.replace(/\/Scripts\/([^/]+?)(\.exe)?$/i, "/bin/$1");
  const names = new Set([program, local, ...(PYTHONS.includes(program) ? PYTHONS : [])]);
  let stub: string | undefined;
  for (const name of names) {
    // Windows looks in the current folder first, where it would take `node.js` for `node`.
    const places = /[/\\]/.test(name) ? [resolve(cwd, name)] : WINDOWS ? [resolve(cwd, name), name] : [name];
    const options = { nothrow: true, path: env.PATH, pathExt: extname(name) ? undefined : PROGRAM_ENDINGS } as const;
    for (const place of places) {
      const path = which.sync(place, options);
      if (path && !STORE_STUB.test(path)) return resolve(path);
      stub ??= path ?? undefined;
    }
  }
  return stub;
}

const PROGRAM_ENDINGS = ".com;.exe;.bat;.cmd";
const PYTHONS = WINDOWS ? ["python", "py", "python3"] : ["python3", "python"];
/** Unless Python came from the Microsoft Store, this only offers to install it. */
const STORE_STUB = /\\WindowsApps\\python3?\.exe$/i;

/** The environment of the user's code. On Windows, where `Path` is `PATH`, its names are in capitals. */
export function variablesFor(environment: ChildEnvironment): NodeJS.ProcessEnv {
  const layers = [{ PYTHONIOENCODING: "utf-8" }, environment.variables(), process.env, environment.overrides ?? {}];
  const variables = layers.flatMap((layer) => Object.entries(layer));
  return Object.fromEntries(variables.map(([name, value]) => [WINDOWS ? name.toUpperCase() : name, value]));
}

/** A line over `longest` is passed on in pieces, so that endless output cannot fill our memory. */
export function readLines(input: Readable | null | undefined, onLine: (line: string) => void, longest = 100_000) {
  let pending = "";
  const flush = () => {
    if (pending) onLine(pending.trimEnd());
    pending = "";
  };
  input?.setEncoding("utf8").on("end", flush);
  input?.on("data", (text: string) => {
    text.split("\n").forEach((part, at) => {
      if (at > 0 || pending.length > longest) flush();
      pending += part;
    });
  });
}

const STDERR_TAIL = 1500;
const DRAIN_MS = 1000;
const KILL_MS = 5000;
