import { sameEntrant } from "../../core/browse/columns.js";
import { ERROR_KINDS, UsageError } from "../../core/errors.js";
import { isTransportError } from "../../core/result.js";
import type { RunHeader } from "../../core/run.js";
import { type CurrentResults, hasFailed } from "../history/current-results.js";
import { History } from "../history/history.js";
import { askedFor } from "../history/resume.js";
import type { HeldRow } from "../panel/held-cases.js";
import type { Workspace } from "../workspace.js";
import { type Plan, planRun } from "./plan-run.js";
import type { FinishedRun, Rerun, RunRequest } from "./run-request.js";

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

/** The ids of the request's cases whose current result, on any of its models and prompts, is not a pass. */
export async function failedCases(workspace: Workspace, request: RunRequest): Promise<string[]> {
  const plan = await planRun(workspace, request, { listedOnly: true });
  await plan.close();
  const failed = new Set<string>();
  const read = new Map<string, CurrentResults>();
  for (const { run, job } of plan.jobs) {
    const history = read.has(run.suite.name) ? undefined : await History.open(workspace, run.suite);
    const results = (read.get(run.suite.name) ??
      (await history?.results())?.following(await history?.freshness())) as CurrentResults;
    read.set(run.suite.name, results);
    const own = [...results].filter((result) => sameEntrant(result.run, run));
    if (own.length === 0) throw new UsageError(`${run.suite.name} has not been run on ${run.model} yet.`);
    const ids = new Set(own.filter(hasFailed).map(({ newest }) => newest.question_id));
    for (const { id } of job.suite.cases) if (ids.has(id)) failed.add(id);
  }
  return [...failed];
}

/** Single cases cannot be resumed, so a run of them that was cut short goes on with those that still lack an answer. */
async function unansweredCases({ jobs }: Plan, finished: FinishedRun[]): Promise<string[]> {
  const owed = new Map<string, number>();
  const owe = (id: string, rows: number) => owed.set(id, (owed.get(id) ?? 0) + rows);
  for (const { job } of jobs) for (const { id } of job.suite.cases) owe(id, job.repeat);
  for (const run of finished) {
    for await (const { question_id, error } of run.rows()) if (!isTransportError(error)) owe(question_id, -1);
  }
  return [...owed].filter(([, rows]) => rows > 0).map(([id]) => id);
}

/** The change to a request that makes it buy only what is still missing. */
export async function restOf(plan: Plan, finished: FinishedRun[]): Promise<RunRequest> {
  const { cases, only, shuffleSeed } = plan.request;
  if (shuffleSeed !== undefined) return { reuse: true };
  if (only === "changed") return {};
  return cases || only ? { cases: await unansweredCases(plan, finished) } : { resume: true };
}
