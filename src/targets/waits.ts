import { CaseError } from "../core/errors.js";
import type { CallOptions } from "../core/target.js";
import { formatDuration } from "../core/wording.js";

/**
 * Calls `listener` when the signal aborts, and returns the way to stop listening. Thousands of calls share a run's
 * signals, and a signal's own listener list is slow at that length and warns of a leak, so each gets just one.
 */
export function onAbort(signal: AbortSignal, listener: (reason: unknown) => void): () => void {
  const listeners = watched.get(signal) ?? watch(signal);
  listeners.add(listener);
  return () => listeners.delete(listener);
}

export type Stops = Pick<CallOptions, "signal" | "halt">;

/** A wait that either signal ends, with its reason. `begin` starts the wait and returns the way to give it up. */
export function waitUnlessStopped<T>(
  { signal, halt }: Stops,
  begin: (resolve: (value: T) => void, reject: (reason: unknown) => void) => () => void,
): Promise<T> {
  return new Promise<T>((resolve, reject) => {
    throwIfStopped({ signal, halt });
    const ending =
      <V>(settle: (value: V) => void) =>
      (value: V) => {
        forgetSignal();
        forgetHalt();
        settle(value);
      };
    const stop = ending((reason: unknown) => {
      giveUp();
      reject(reason);
    });
    const forgetSignal = onAbort(signal, stop);
    const forgetHalt = onAbort(halt, stop);
    const giveUp = begin(ending(resolve), ending(reject));
  });
}

export function sleep(ms: number, stops: Stops): Promise<void> {
  return waitUnlessStopped<void>(stops, (resolve) => {
    const timer = setTimeout(resolve, ms);
    return () => clearTimeout(timer);
  });
}

export function throwIfStopped({ signal, halt }: Stops): void {
  signal.throwIfAborted();
  halt.throwIfAborted();
}

/** Runs the work with a signal that aborts on cancellation or after `timeoutMs`, and stops waiting when it does. */
export async function withTimeLimit<Value>(
  timeoutMs: number,
  cancel: AbortSignal,
  work: (signal: AbortSignal) => Promise<Value>,
): Promise<Value> {
  cancel.throwIfAborted();
  const limit = new AbortController();
  const timer = deadline(timeoutMs, () => limit.abort(timedOut(timeoutMs)));
  const forget = onAbort(cancel, (reason) => limit.abort(reason));
  return new Promise<Value>((resolve, reject) => {
    limit.signal.addEventListener("abort", () => reject(limit.signal.reason));
    work(limit.signal).then(resolve, reject);
  }).finally(() => {
    timer.cancel();
    forget();
  });
}

export function timedOut(timeoutMs: number): CaseError {
  return new CaseError("crash", `Timed out: no answer after ${formatDuration(timeoutMs)} (REQUEST_TIMEOUT).`);
}

export interface Deadline {
  cancel(): void;
}

/** A timer that first lets pending input be read: if it was we who were busy, the answer may be there already. */
export function deadline(ms: number, missed: () => void): Deadline {
  let immediate: NodeJS.Immediate | undefined;
  const timer = setTimeout(() => (immediate = setImmediate(missed)), ms);
  return {
    cancel() {
      clearTimeout(timer);
      clearImmediate(immediate);
    },
  };
}

const watched = new WeakMap<AbortSignal, Set<(reason: unknown) => void>>();

function watch(signal: AbortSignal) {
  const listeners = new Set<(reason: unknown) => void>();
  watched.set(signal, listeners);
  signal.addEventListener("abort", () => {
    for (const listener of listeners) listener(signal.reason);
  });
  return listeners;
}
