import { CaseError, messageOf } from "../../core/errors.js";
import { hashOf } from "../../core/hash.js";
import type { Target } from "../../core/target.js";
import type { Environment } from "../environment.js";
import { refuseUnreachedAttachments } from "../scripts/protocol.js";
import { wholeValue } from "../scripts/whole-value.js";
import { timedOut, withTimeLimit } from "../waits.js";
import { type CallPath, Link, type Trace, Watcher } from "../watching/watcher.js";
import { readReturned } from "./read-returned.js";
import { argumentsOf, type SystemFunction } from "./system.js";

/** A function of this process as a target. Nothing can stop one that never yields; name its file for that. */
export function functionTarget<Input>(
  fn: SystemFunction<Input>,
  { name, timeoutMs, prices = {} }: { name: string; timeoutMs: number; prices?: Environment["prices"] },
  path?: CallPath,
): Target {
  const watcher = path && new Watcher(path);
  const link = watcher && new Link(watcher);
  let hook: typeof import("../watching/hook-node.js") | undefined;
  let previous: Promise<unknown> = Promise.resolve();
  const target: Target = {
    name,
    kind: "system",
    identity: `function ${hashOf([name, String(fn)], 32)}`,
    reusable: false,
    async call(request, { signal, halt }, trace?: Trace) {
      if (link && !hook) {
        hook = await import("../watching/hook-node.js");
        // The app has made its clients by now, with a `fetch` that had no hook.
        hook.loadFetch();
      }
      // Each call starts on a turn of its own, or its latency would include the synchronous work of the next ones.
      previous = previous.then(() => new Promise(setImmediate));
      await previous;
      halt.throwIfAborted();
      return withTimeLimit(timeoutMs, signal, async (limited) => {
        // A copy, since a function that edits its messages would change the case for every later repeat.
        const [input, { messages, ...context }] = argumentsOf(request);
        const copy = messages.map((message) => ({ ...message }));
        const began = performance.now();
        let returned: unknown;
        try {
          refuseUnreachedAttachments(fn, context);
          const work = () =>
            wholeValue(fn(structuredClone(input) as Input, { ...context, messages: copy, signal: limited }));
          returned = await (hook && link && trace
            ? hook.watching(link.lineFor(trace), () => withVariables(watcher.standIns, work))
            : work());
        } catch (thrown) {
          throw new CaseError("crash", messageOf(thrown));
        }
        const ms = performance.now() - began;
        if (ms > timeoutMs) throw timedOut(timeoutMs);
        return readReturned(returned, { request, ms, prices });
      });
    },
  };
  return { ...target, ...watcher?.around(target.call) };
}

let borrowers = 0;
const borrowed = new Set<string>();

/** The process is the user's, so the variables are gone again when no function is running. */
async function withVariables(variables: Record<string, string>, work: () => Promise<unknown>): Promise<unknown> {
  for (const name of Object.keys(variables).filter((name) => !process.env[name])) {
    process.env[name] = variables[name];
    borrowed.add(name);
  }
  borrowers++;
  try {
    return await work();
  } finally {
    if (--borrowers === 0) {
      for (const name of borrowed) delete process.env[name];
      borrowed.clear();
    }
  }
}
