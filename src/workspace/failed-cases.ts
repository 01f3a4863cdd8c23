import { UsageError } from "../core/errors.js";
import { latestResults } from "../store/latest-results.js";
import { planRun } from "./plan-run.js";
import type { RunRequest } from "./run-request.js";
import type { Workspace } from "./workspace.js";

/** The ids of the request's cases whose latest result, on any of its models and prompts, is not a pass. */
export async function failedCases(workspace: Workspace, request: RunRequest): Promise<string[]> {
  const plan = await planRun(workspace, request, { listedOnly: true });
  await plan.close();
  const failed = new Set<string>();
  for (const { run, job } of plan.jobs) {
    const latest = await latestResults(workspace.resultsDir, run.suite);
    const own = latest.filter(({ result }) => result.model === run.model && result.template === run.template);
    if (own.length === 0) throw new UsageError(`${run.suite.name} has not been run on ${run.model} yet.`);
    const unpassed = own.filter(({ result }) => result.status !== "passed" && result.repeat < run.repeat);
    const ids = new Set(unpassed.map(({ result }) => result.question_id));
    for (const { id } of job.suite.cases) if (ids.has(id)) failed.add(id);
  }
  return [...failed];
}
