import { sameEntrant } from "../core/browse/columns.js";
import { UsageError } from "../core/errors.js";
import { type CurrentResults, hasFailed } from "./history/current-results.js";
import { History } from "./history/history.js";
import { planRun } from "./plan-run.js";
import type { RunRequest } from "./run-request.js";
import type { Workspace } from "./workspace.js";

/** The ids of the request's cases whose current result, on any of its models and prompts, is not a pass. */
export async function failedCases(workspace: Workspace, request: RunRequest): Promise<string[]> {
  const plan = await planRun(workspace, request, { listedOnly: true });
  await plan.close();
  const failed = new Set<string>();
  const read = new Map<string, CurrentResults>();
  for (const { run, job } of plan.jobs) {
    const results = read.get(run.suite.name) ?? (await (await History.open(workspace, run.suite)).results());
    read.set(run.suite.name, results);
    const own = [...results].filter((result) => sameEntrant(result.run, run));
    if (own.length === 0) throw new UsageError(`${run.suite.name} has not been run on ${run.model} yet.`);
    const ids = new Set(own.filter(hasFailed).map(({ newest }) => newest.question_id));
    for (const { id } of job.suite.cases) if (ids.has(id)) failed.add(id);
  }
  return [...failed];
}
