import { ERROR_KINDS, UsageError } from "../../core/errors.js";
import type { RunHeader } from "../../core/run.js";
import { askedFor } from "../history/resume.js";
import type { Rerun } from "../planning/run-request.js";
import type { HeldRow } from "./held-cases.js";

/**
 * What to ask for, so that new results can be set beside these rows: each model once, with the template, rater and
 * repeats of its own run. One request for all would also buy every other pairing of model and prompt.
 */
export function rerunsOf(rows: HeldRow[], headers: RunHeader[]): Rerun[] {
  if (rows.length === 0) throw new UsageError("The candidate does not have this case, so it cannot be run again.");
  const reruns = new Map<string, Rerun>();
  for (const [part, row] of new Map(rows.map((one) => [one.part, one]))) {
    const run = headers[part] as RunHeader;
    if (run.source) throw new UsageError(`This result was written by ${run.source}, so it cannot be run again.`);
    const { request, flags } = rerunOf(run, row);
    const key = JSON.stringify([request, flags]);
    const models = new Set(reruns.get(key)?.request.models).add(run.model);
    reruns.set(key, { request: { ...request, models: [...models] }, flags });
  }
  return [...reruns.values()];
}

function rerunOf(run: RunHeader, { question_id, subject, error }: HeldRow): Rerun {
  const { rater, given } = run;
  const asked = askedFor(run, subject ? [subject] : undefined);
  const { rater: _, ...params } = asked.flags;
  // A rater that could not be reached gave no verdict to compare with, and the user may have picked another since.
  const rated = rater !== null && !(error?.grader && ERROR_KINDS[error.kind]?.stops);
  // Several judges were named by the cases themselves, which a flag would overrule.
  const flags = { ...params, ...(rated && { rater: rater.includes("+") ? undefined : rater }) };
  return { request: { ...asked.request, cases: [question_id], narrowsModels: given && !given.model }, flags };
}
