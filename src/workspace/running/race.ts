import { UsageError } from "../../core/errors.js";
import { describeRace, type RaceResult, type RaceStatus } from "../../core/race/race-result.js";
import { Referee } from "../../core/race/referee.js";
import type { Result } from "../../core/result.js";
import { isMeasurement, type RunHeader } from "../../core/run.js";
import type { Summary } from "../../core/summary.js";
import { History } from "../history/history.js";
import { estimatePlan } from "../planning/estimate.js";
import type { Plan, PlannedJob } from "../planning/plan-run.js";
import type { FinishedRun } from "../planning/run-request.js";
import type { ExecuteOptions } from "./execute-plan.js";
import { type Executable, executeUntilDecided, recordVerdict } from "./until-decided.js";

export interface RaceOptions extends Omit<ExecuteOptions, "store"> {
  margin?: number;
  /** Called a few times a second at most. */
  onProgress?(status: RaceStatus): void;
}

export interface FinishedRace extends RaceResult {
  runs: FinishedRun[];
  notes: string[];
}

const PROGRESS_MS = 250;

/**
 * Runs two targets, or two prompts, until the evidence decides, and stores both runs. The plan's request must have a
 * `shuffleSeed`; its price is the most that the race can cost.
 */
export async function runRace(plan: Executable, options: RaceOptions): Promise<FinishedRace> {
  const { margin, onProgress } = options;
  const [first, second] = rivalsOf(plan);
  const { repeat, planned, model, template } = first.run;
  const referee = new Referee({ margin, repeat, free: plan.request.replay });
  const nameOf = ({ run }: PlannedJob) => (model === second.run.model ? run.template : run.model);
  const names: RaceStatus["names"] = [nameOf(first), nameOf(second)];
  const status = (): RaceStatus => ({ ...referee.progress(), names, totalCases: planned / repeat });

  let laterSteps = 0;
  let reportedAt = Number.NEGATIVE_INFINITY;
  const weigh = (row: Result, run: RunHeader) => {
    // A tool loop or a conversation is one reply, and a call for each step.
    if (!row.reused) laterSteps += Math.max(0, (row.step_usage?.filter(Boolean).length ?? 0) - 1);
    referee.record(run.model === model && run.template === template ? 0 : 1, row);
    if (!onProgress || performance.now() - reportedAt < PROGRESS_MS) return;
    reportedAt = performance.now();
    onProgress(status());
  };
  const { runs, graderCalls: judged, cost, stop } = await executeUntilDecided(plan, referee, options, weigh);

  const end = status();
  const decided = end.verdict !== "undecided";
  const [one, other] = runs.map(({ header }) => header.summary) as [Summary, Summary];
  const rows = one.total + other.total;
  const reused = one.reused + other.reused;
  const made = plan.request.replay ? 0 : rows - reused + laterSteps;
  const asked = rows + laterSteps + judged.made + judged.reused;
  const full = rows > 0 ? Math.round((2 * planned * asked) / rows) : 2 * planned;
  const reached = end.cases + end.skipped;
  const result: FinishedRace = {
    ...end,
    winner: end.verdict === "first" ? names[0] : end.verdict === "second" ? names[1] : null,
    calls: {
      ...{ made: made + judged.made, judge: judged.made, reused: reused + judged.reused, full },
      ...{ saved: decided ? full - asked : 0, late: decided ? rows - 2 * repeat * reached : 0 },
    },
    cost,
    stop,
    runs,
    notes: plan.notes,
  };
  for (const run of runs) await recordVerdict(plan, run, { verdict: describeRace(result)[0], reached });
  return result;
}

/** How many of the replies that a race may need are stored, and would be used with `reuse`. */
export async function storedForRace(plan: Plan): Promise<number> {
  const [{ run }] = rivalsOf(plan);
  if (plan.request.reuse || plan.request.replay) return 0;
  const { runs } = await History.open(plan.workspace, run.suite);
  const asked = plan.jobs.map((job) => job.run.settings.target);
  // Whoever repeats a race that came to its end wants new replies.
  const offered = runs.filter((earlier) => isMeasurement(earlier) || earlier.stop?.kind === "cancelled");
  if (!offered.some(({ settings }) => asked.includes(settings.target))) return 0;
  return (await estimatePlan({ ...plan, request: { ...plan.request, reuse: true } })).stored;
}

/** Throws a `UsageError` for a plan that is no race. */
function rivalsOf({ jobs }: Plan): [PlannedJob, PlannedJob] {
  const [first, second] = jobs;
  if (jobs.some(({ run }) => run.suite.name !== first?.run.suite.name)) {
    throw new UsageError("A race takes one test file or benchmark.");
  }
  if (!first || !second || jobs.length > 2) {
    const found = jobs.map(({ run }) => `${run.model} (${run.template})`).join(", ");
    throw new UsageError(`A race takes two models with one prompt, or one model with two prompts. This has: ${found}.`);
  }
  if (first.run.model === second.run.model && first.run.template === second.run.template) {
    throw new UsageError(`Both sides of the race are ${first.run.model}. Name two different models.`);
  }
  if (first.run.rater !== second.run.rater) {
    throw new UsageError("The two sides would have different raters. Name one for both with --rater.");
  }
  return [first, second];
}
