// The entry of the process that runs the user's JavaScript. Calls share it, so every fault is traced to its own call.

import { AsyncLocalStorage, createHook } from "node:async_hooks";
import fs, { existsSync } from "node:fs";
import { Socket } from "node:net";
import { homedir } from "node:os";
import { dirname, extname, join } from "node:path";
import { createInterface } from "node:readline";
import { inspect } from "node:util";
import { Script } from "node:vm";
import { createJiti, type JitiOptions } from "jiti";
import { messageOf } from "../../core/errors.js";
import { hashOf } from "../../core/hash.js";
import type { ScriptRef } from "../../core/target-spec.js";
import { watching, watchStrays } from "../watching/hook-node.js";
import type { Line, Verdict } from "../watching/protocol.js";
import {
  type HostMessage,
  type HostRequest,
  type HostVerdict,
  MAX_OUTPUT_MB,
  MESSAGE_FD,
  REQUEST_FD,
  refuseUnreachedAttachments,
} from "./protocol.js";
import { STAND_IN_VARIABLE, useStandIn } from "./stand-in.js";
import { watchFiles } from "./watch-files.js";
import { wholeValue } from "./whole-value.js";

interface OpenCall {
  id: number;
  timer?: NodeJS.Timeout;
  heldUp?: boolean;
  freed?: boolean;
}

// Taken before `fs` is watched, or the app mocks it.
const { writeFileSync } = fs;
const open = new Set<OpenCall>();
const owner = new AsyncLocalStorage<OpenCall>();
const functions = new Map<string, UserFunction>();
const asked = new Map<number, (verdict: Verdict) => void>();
let running: OpenCall | undefined;

const input = new Socket({ fd: REQUEST_FD, readable: true, writable: false });
const exit = process.exit.bind(process);
createInterface({ input })
  .on("line", (line) => {
    const request: HostRequest | HostVerdict = JSON.parse(line);
    if ("call" in request) {
      asked.get(request.call)?.(request);
      return void asked.delete(request.call);
    }
    const call = { id: request.id };
    open.add(call);
    running = call;
    void owner.run(call, serve, call, request);
  })
  .on("close", () => exit(0));

createHook({
  before() {
    const call = owner.getStore();
    if (call === running || !call) return;
    running = call;
    send({ id: call.id, event: "running" });
  },
}).enable();

const standIn = process.env[STAND_IN_VARIABLE];
if (standIn) useStandIn(JSON.parse(standIn));

const lastUses = new Map<string, string>();
watchFiles((use) => {
  const id = owner.getStore()?.id ?? 0;
  const [key, state] = [use.how + use.path, use.how === "write" ? "" : `${id} ${use.stamp}`];
  if (lastUses.get(key) !== state) send({ id, event: "file", ...use });
  lastUses.set(key, state);
});

process.on("uncaughtException", (thrown) => blame(thrown, "Uncaught "));
process.on("unhandledRejection", (thrown) => blame(thrown, "Unhandled rejection: "));
process.exit = (code) => {
  const error = new Error(`The code called process.exit(${code ?? ""}).`);
  // Blamed here, since the user's code might catch the error and carry on.
  blame(error);
  throw error;
};

async function serve(call: OpenCall, { id, script, args, timeoutMs, watch }: HostRequest): Promise<void> {
  try {
    const key = JSON.stringify(script);
    let fn = functions.get(key);
    if (!fn) {
      send({ id, event: "loading" });
      // What the app starts as it is imported belongs to no case.
      if (watch) watchStrays(lineFor(0));
      fn = await loadFunction(script);
      functions.set(key, fn);
    }
    if (!args) finish(call, { id, event: "returned", ms: null });
    else if (open.has(call)) {
      const begin = start.bind(undefined, call, fn, args, timeoutMs);
      if (watch) watching(lineFor(id), begin);
      else begin();
    }
  } catch (thrown) {
    blame(thrown);
  }
  free(call);
}

function lineFor(id: number): Line {
  return (hook) => {
    send({ id, event: "hook", hook });
    return hook.event === "ask" ? new Promise((resolve) => asked.set(hook.call, resolve)) : undefined;
  };
}

/** On the next turn, so that a function which never waits for anything has finished before another starts. */
function free(call: OpenCall): void {
  if (!call.freed) setImmediate(() => send({ id: call.id, event: "free" }));
  call.freed = true;
}

function start(call: OpenCall, fn: UserFunction, args: unknown[], timeoutMs: number): void {
  const { id } = call;
  send({ id, event: "started" });
  call.timer = setTimeout(() => finish(call, { id, event: "timeout" }), timeoutMs);
  let began = 0;
  const work = () => {
    began = performance.now();
    return fn(...args);
  };
  let returned: unknown;
  try {
    refuseUnreachedAttachments(fn, args[1]);
    returned = open.size > 1 ? interruptibly(work, timeoutMs) : work();
  } catch (thrown) {
    if ((thrown as NodeJS.ErrnoException | undefined)?.code !== "ERR_SCRIPT_EXECUTION_TIMEOUT") throw thrown;
    finish(call, { id, event: "timeout" });
    for (const other of open) {
      other.heldUp = true;
      other.timer?.refresh();
    }
    return;
  }
  wholeValue(returned).then((value) => {
    const ms = performance.now() - began;
    if (!call.heldUp && ms > timeoutMs) return finish(call, { id, event: "timeout" });
    clearTimeout(call.timer);
    // A rejection that the function left unhandled is reported before this runs.
    setImmediate(() => finish(call, { id, event: "returned", value, ms: call.heldUp ? null : ms }));
  }, blame);
}

const WORK = Symbol.for("evallens.work");
const trampoline = new Script('globalThis[Symbol.for("evallens.work")]()', { filename: __filename });

/** Breaks out of an endless loop without ending the process, in which other calls may be waiting for paid replies. */
function interruptibly(work: () => unknown, timeoutMs: number): unknown {
  Object.assign(globalThis, { [WORK]: work });
  return trampoline.runInThisContext({ timeout: Math.ceil(timeoutMs), displayErrors: false });
}

function blame(thrown: unknown, prefix = ""): void {
  const call = owner.getStore();
  if (!call || !open.has(call)) console.error(`${prefix}${inspect(thrown)}`);
  else finish(call, { id: call.id, event: call.timer ? "threw" : "unloadable", message: prefix + describe(thrown) });
}

function finish(call: OpenCall, message: HostMessage): void {
  if (!open.delete(call)) return;
  clearTimeout(call.timer);
  free(call);
  try {
    send(message);
  } catch (thrown) {
    send({ id: call.id, event: "threw", message: `What the function returned cannot be stored. ${describe(thrown)}` });
  }
}

/** Written at once, so that the message is out even if the next thing that runs never returns. */
function send(message: HostMessage): void {
  const line = JSON.stringify(message, message.event === "returned" ? keepNumbers : undefined);
  const isTooLong = message.event !== "hook" && line.length > MAX_OUTPUT_MB * 2 ** 20;
  if (isTooLong) throw new Error(`It is over the limit of ${MAX_OUTPUT_MB} MB.`);
  writeFileSync(MESSAGE_FD, `${line}\n`);
}

/** JSON would turn NaN into null, and a score of NaN would then pass for one that was left out. */
function keepNumbers(_key: string, value: unknown): unknown {
  return typeof value === "bigint" || (typeof value === "number" && !Number.isFinite(value)) ? String(value) : value;
}

/** The message, and the first place in the user's own code. */
function describe(thrown: unknown): string {
  if (!(thrown instanceof Error)) return typeof thrown === "string" ? thrown : inspect(thrown);
  const places = [...(thrown.stack ?? "").matchAll(/^\s+at .*?([^/\\(\s]+:\d+):\d+\)?$/gm)];
  const own = places.find(([frame]) => !frame.includes(__dirname) && !/node_modules|node:/.test(frame));
  const message = thrown.name === "Error" ? thrown.message : `${thrown.name}: ${thrown.message}`;
  return own ? `${message} (${own[1]})` : message;
}

type UserFunction = (...args: unknown[]) => unknown;

/** Imports the user's TypeScript or JavaScript into this process, which must be a script host. */
async function loadFunction({ path, source, export: name }: ScriptRef): Promise<UserFunction> {
  if (source === undefined && !existsSync(path)) throw new Error(`There is no such file: ${path}`);
  // The default cache is in the temporary folder, where another user of the machine could plant code.
  const fsCache = join(homedir(), ".cache", "evallens", "scripts");
  const jiti = loaderFor(path, { fsCache, jsx: /x$/.test(path) });
  if (source === undefined) return pick(await jiti.import(path), name);
  const filename = join(dirname(path), `inline-${hashOf(source)}${extname(path)}`);
  return pick(await jiti.evalModule(source, { filename, async: true, forceTranspile: true }), name);
}

/** A `tsconfig.json` that cannot be read, as when it extends a package that is not installed, costs only its `paths`. */
function loaderFor(path: string, options: JitiOptions) {
  try {
    return createJiti(path, { ...options, tsconfigPaths: true });
  } catch (thrown) {
    console.error(`The paths in tsconfig.json are not used: ${messageOf(thrown)}`);
    return createJiti(path, options);
  }
}

function pick(module: unknown, name: string | undefined): UserFunction {
  const exports = Object(module) as Record<string, unknown>;
  const isFunction = (key: string) => typeof exports[key] === "function";
  const names = [...new Set([...Object.keys(exports), ...Object.keys(Object(exports.default))])].filter(isFunction);
  const chosen = name ?? (isFunction("default") || names.length !== 1 ? "default" : (names[0] as string));
  if (isFunction(chosen)) {
    const fn = exports[chosen] as UserFunction;
    // Binding hides the source, which tells what parameters it has.
    return Object.assign(fn.bind(exports), { toString: () => String(fn) });
  }
  if (name === undefined && typeof module === "function") return module as UserFunction;
  const missing =
    name === undefined ? 'It has no default export, so add "#name".' : `It exports no function "${name}".`;
  throw new Error(
    `${missing} ${names.length > 0 ? `Its functions: ${names.join(", ")}.` : "It exports no functions."}`,
  );
}
