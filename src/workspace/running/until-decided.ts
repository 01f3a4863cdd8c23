import type { Referee } from "../../core/race/referee.js";
import type { Result } from "../../core/result.js";
import type { RunEvent, RunHeader } from "../../core/run.js";
import { spentInAll } from "../../core/summary.js";
import { writeHeader } from "../../store/run-headers.js";
import type { Plan } from "../planning/plan-run.js";
import type { FinishedRun } from "../planning/run-request.js";
import { type ExecuteOptions, writeReportOf } from "./execute-plan.js";

export type Executable = Plan & { execute(options: ExecuteOptions): Promise<FinishedRun[]> };

/**
 * Executes a race or a preference. Cases are launched while the referee wants more, or all of them with no referee, and
 * `weigh` gets each row to tell it of. `stop` is what kept it from deciding.
 */
export async function executeUntilDecided(
  plan: Executable,
  referee: Referee | undefined,
  options: ExecuteOptions,
  weigh: (row: Result, run: RunHeader) => void,
) {
  for (const planned of plan.jobs) planned.admit = referee && ((index) => referee.admit(index));
  let reused = 0;
  const onEvent = (event: RunEvent) => {
    options.onEvent?.(event);
    if (event.type === "finish" && event.header.stop) referee?.close();
    if (event.type !== "result") return;
    reused += event.result.side_calls?.filter((call) => call.reused && call.role !== "step").length ?? 0;
    weigh(event.result, event.header);
  };
  const runs = await plan.execute({ ...options, onEvent });
  const made = plan.jobs.reduce((sum, { graderCalls }) => sum + graderCalls.made, 0);
  const isDecided = referee && referee.progress().verdict !== "undecided";
  const stop = isDecided ? undefined : (runs.find(({ header }) => header.stop)?.header.stop ?? referee?.trouble);
  return { runs, graderCalls: { made, reused }, cost: spentInAll(runs.map(({ header }) => header.summary)), stop };
}

/** A run may have ended before the verdict was known, so its header and report are written again. */
export async function recordVerdict({ workspace }: Plan, run: FinishedRun, race: RunHeader["race"]): Promise<void> {
  run.header.race = race;
  // Without a report the disk is full, and nothing more is written.
  if (!run.paths?.report || run.header.state === "interrupted") return;
  writeHeader(workspace.resultsDir, run.header);
  await writeReportOf(workspace, run);
}
