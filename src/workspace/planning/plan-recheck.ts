import { existsSync } from "node:fs";
import { messageOf } from "../../core/errors.js";
import { baselineFor } from "../../core/gate/pairing.js";
import { baselineFaults } from "../../core/gate/reasons.js";
import { allowanceFor } from "../../core/gate/recheck.js";
import type { Run, RunHeader } from "../../core/run.js";
import type { Case } from "../../core/suite.js";
import { besideSuite } from "../../store/names.js";
import { isScoredOutputs } from "../history/history.js";
import { loadRuns } from "../results/load-runs.js";
import type { Plan, PlannedJob } from "./plan-run.js";

/** The most tries that the job may buy, and the cases that could need them. `buys` says that it has replies to buy. */
export async function mostTries(plan: Plan, planned: PlannedJob, buys: boolean) {
  const baseline = buys || isUnfinished(planned.earlier) ? await baselineOf(plan, planned) : undefined;
  const scored = new Set(
    baseline?.results.filter(({ score, must_pass }) => score > 0 && !must_pass).map((row) => row.question_id),
  );
  const cases: Case[] = [];
  let count = 0;
  for (const testCase of scored.size > 0 ? planned.job.suite.cases : []) {
    if (scored.has(testCase.id) && !testCase.mustPass && count++ < PRICED_CASES) cases.push(testCase);
  }
  return { tries: allowanceFor(planned.run.planned, count), cases };
}

/** The price of a try is taken from this many. */
const PRICED_CASES = 500;

/**
 * The run that the gate would hold this job's against. Nothing where a try is not wanted: a click on a case wants one
 * reply, a race has its own rule, and each round of a batch could take a day.
 */
export async function baselineOf(plan: Plan, { run, batch }: PlannedJob): Promise<Run | undefined> {
  const { workspace, request, jobs, notes } = plan;
  const { kind } = run.scope;
  if (!workspace.settings.recheck || batch || kind === "race") return undefined;
  if ((kind === "cases" && request.only !== "changed") || (isScoredOutputs(run) && !run.rater)) return undefined;
  const path = besideSuite(workspace, run.suite, "baseline");
  const read = READ.get(request) ?? new Map<string, Promise<Run[]>>();
  READ.set(request, read);
  const unreadable = (thrown: unknown) => {
    notes.push(`No case is asked again, since the baseline cannot be read: ${messageOf(thrown)}`);
    return [];
  };
  if (!read.has(path)) read.set(path, existsSync(path) ? loadRuns(path).catch(unreadable) : Promise.resolve([]));
  const beside = jobs.flatMap((other) => (other.run.suite.name === run.suite.name ? other.run : []));
  const baseline = baselineFor(run, (await read.get(path)) ?? [], beside);
  return baseline && baselineFaults(baseline).length === 0 ? baseline : undefined;
}

/** A plan's estimate and all its jobs read a baseline once. */
const READ = new WeakMap<Plan["request"], Map<string, Promise<Run[]>>>();

/** Whether the run that is resumed has tries still to make. */
export function isUnfinished(earlier?: RunHeader): boolean {
  return !!earlier && (earlier.state !== "complete" || (earlier.summary.rechecks?.open ?? 0) > 0);
}
