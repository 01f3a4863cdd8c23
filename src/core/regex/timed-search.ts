import { Worker } from "node:worker_threads";
import type { Span } from "../answers/context.js";

/** Whether the pattern occurs. */
export const search = async (pattern: RegExp, text: string) => (await firstMatch(pattern, text)) !== null;

/** It runs on another thread with a time limit, as a pattern can backtrack for ever. */
export function firstMatch(pattern: RegExp, text: string): Promise<Span | null> {
  worker ??= startWorker();
  worker.ref();
  worker.postMessage({ pattern, text });
  return new Promise((resolve, reject) => {
    waiting.push((answer) => {
      if (typeof answer !== "string") resolve(answer);
      else reject(new Error(answer));
    });
  });
}

const LIMIT_MS = 1000;
const TOO_SLOW = `The pattern took over ${LIMIT_MS / 1000} s on this reply. Avoid nested repeats such as (a+)+.`;

const WORKER_SOURCE = `
const { parentPort } = require("node:worker_threads");
const vm = require("node:vm");
const script = new vm.Script("pattern.exec(text)");
const context = vm.createContext();
parentPort.on("message", (job) => {
  try {
    const match = script.runInContext(Object.assign(context, job), { timeout: ${LIMIT_MS} });
    parentPort.postMessage(match && { start: match.index, end: match.index + match[0].length });
  } catch (error) {
    parentPort.postMessage(error.code === "ERR_SCRIPT_EXECUTION_TIMEOUT" ? ${JSON.stringify(TOO_SLOW)} : error.message);
  }
});`;

let worker: Worker | undefined;
/** The worker answers in the order that it is asked. */
const waiting: ((answer: Span | null | string) => void)[] = [];

function startWorker(): Worker {
  return new Worker(WORKER_SOURCE, { eval: true, execArgv: [] })
    .on("message", (answer) => {
      waiting.shift()?.(answer);
      if (waiting.length === 0) worker?.unref();
    })
    .on("error", ({ message }) => {
      worker = undefined;
      for (const answer of waiting.splice(0)) answer(message);
    });
}
