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
  const timer = setTimeout(() => stop(timedOut(timeoutMs)), timeoutMs);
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
    clearTimeout(timer);
    cancel.removeEventListener("abort", onCancel);
  }
}

export function timedOut(timeoutMs: number): CaseError {
  return new CaseError("crash", `Timed out: no answer after ${formatDuration(timeoutMs)}.`);
}
