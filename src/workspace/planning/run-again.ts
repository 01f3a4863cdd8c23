import { sameEntrant } from "../../core/browse/columns.js";
import { UsageError } from "../../core/errors.js";
import { isTransportError } from "../../core/result.js";
import { type CurrentResults, hasFailed } from "../history/current-results.js";
import { History } from "../history/history.js";
import type { Workspace } from "../workspace.js";
import { type Plan, planRun } from "./plan-run.js";
import type { FinishedRun, RunRequest } from "./run-request.js";

/** The ids of the request's cases whose current result, on any of its models and prompts, is not a pass. */
export async function failedCases(workspace: Workspace, request: RunRequest): Promise<string[]> {
  const plan = await planRun(workspace, request, { listedOnly: true });
  await plan.close();
  const failed = new Set<string>();
  const read = new Map<string, CurrentResults>();
  for (const { run, job } of plan.jobs) {
    let results = read.get(run.suite.name);
    if (!results) {
      const history = await History.open(workspace, run.suite);
      results = (await history.results()).following(await history.freshness());
      read.set(run.suite.name, results);
    }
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
