import { CaseError } from "../../core/errors.js";
import { formatDuration } from "../../core/wording.js";

/** Runs the work with a signal that aborts on cancellation or after `timeoutMs`, and stops waiting when it does. */
export async function withTimeLimit<Value>(
  timeoutMs: number,
  cancel: AbortSignal,
  work: (signal: AbortSignal) => Promise<Value>,
): Promise<Value> {
  cancel.throwIfAborted();
  const controller = new AbortController();
  let stop = (_reason: unknown) => {};
  const timer = deadline(timeoutMs, () => stop(timedOut(timeoutMs)));
  const onCancel = () => stop(cancel.reason);
  cancel.addEventListener("abort", onCancel);
  try {
    return await new Promise<Value>((resolve, reject) => {
      stop = (reason) => {
        reject(reason);
        controller.abort(reason);
      };
      work(controller.signal).then(resolve, reject);
    });
  } finally {
    timer.cancel();
    cancel.removeEventListener("abort", onCancel);
  }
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
