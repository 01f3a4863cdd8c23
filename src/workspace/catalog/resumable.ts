import { isMeasurement, type RunHeader } from "../../core/run.js";

/** Of runs listed newest first, those worth resuming: cut short or with failed calls, and not done again since. */
export function resumable(headers: RunHeader[]): RunHeader[] {
  const seen = new Set<string>();
  return headers.filter(({ suite, key, scope, state, summary, batches }) => {
    const sameRun = JSON.stringify([suite, key]);
    const superseded = seen.has(sameRun);
    seen.add(sameRun);
    if (!isMeasurement({ scope }) || state === "running") return false;
    // A batch is paid for, so it is offered until it has been collected.
    return batches !== undefined || (!superseded && (state !== "complete" || summary.transport_errors > 0));
  });
}
