import { isTransportError } from "../../core/result.js";
import { isMeasurement, type RunHeader } from "../../core/run.js";
import type { Plan } from "../plan-run.js";
import type { FinishedRun } from "../run-request.js";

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

/** Single cases cannot be resumed, so a run of them that was cut short goes on with those that still lack an answer. */
export async function unansweredCases({ jobs }: Plan, finished: FinishedRun[]): Promise<string[]> {
  const owed = new Map<string, number>();
  const owe = (id: string, rows: number) => owed.set(id, (owed.get(id) ?? 0) + rows);
  for (const { job } of jobs) for (const { id } of job.suite.cases) owe(id, job.repeat);
  for (const run of finished) {
    for await (const { question_id, error } of run.rows()) if (!isTransportError(error)) owe(question_id, -1);
  }
  return [...owed].filter(([, rows]) => rows > 0).map(([id]) => id);
}
