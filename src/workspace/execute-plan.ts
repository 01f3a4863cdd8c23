import { messageOf, UsageError } from "../core/errors.js";
import { type Result, resultKey } from "../core/result.js";
import { runJob } from "../core/run/run-job.js";
import { type Stop, wasRefused } from "../core/run.js";
import { writeHtmlReport } from "../report/html-report.js";
import { pathsOf } from "../store/names.js";
import { createRun, memoryWriter, type RunWriter, reopenRun } from "../store/run-writer.js";
import { storedRun } from "../store/stored-run.js";
import type { Plan, PlannedJob } from "./plan-run.js";
import type { FinishedRun, RunEvent } from "./run-request.js";
import { readStoredWork, type StoredWork } from "./stored-work.js";

export interface ExecuteOptions {
  signal?: AbortSignal;
  onEvent?(event: RunEvent): void;
  /** False keeps the rows in memory and writes nothing. */
  store?: boolean;
}

/** Runs every job of the plan at once, storing each row as it finishes, and then closes the plan. */
export async function executePlan(plan: Plan, options: ExecuteOptions = {}): Promise<FinishedRun[]> {
  const writers: RunWriter[] = [];
  const discard = () => Promise.allSettled(writers.map((writer) => writer.discard?.()));
  try {
    await plan.authorize();
    // Every file is claimed before the first call, so that a refusal wastes nothing.
    try {
      const now = new Date();
      for (const planned of plan.jobs) writers.push(openWriter(plan, planned, now, options));
    } catch (thrown) {
      await Promise.allSettled(
        writers.map((writer) => writer.finish({ kind: "cancelled", message: messageOf(thrown) })),
      );
      await discard();
      if (thrown instanceof UsageError) throw thrown;
      throw new UsageError(`Results cannot be written to ${plan.workspace.resultsDir}: ${messageOf(thrown)}`);
    }
    const runs = await Promise.all(
      plan.jobs.map((planned, at) => executeJob(plan, planned, writers[at] as RunWriter, options)),
    );
    // Any other empty run is kept, or the gate would take the run before it for the latest.
    if (runs.every(({ header }) => wasRefused(header))) await discard();
    return runs;
  } finally {
    await plan.close();
  }
}

function openWriter({ workspace }: Plan, { run, earlier }: PlannedJob, now: Date, { store = true }: ExecuteOptions) {
  if (!store) return memoryWriter(run, now);
  const { resultsDir } = workspace;
  return earlier ? reopenRun(resultsDir, { ...earlier, ...run }, now) : createRun(resultsDir, run, now);
}

async function executeJob(
  plan: Plan,
  planned: PlannedJob,
  writer: RunWriter,
  options: ExecuteOptions,
): Promise<FinishedRun> {
  const { resultsDir } = plan.workspace;
  const { store = true, signal, onEvent = () => {} } = options;
  const held: Result[] | undefined = store && planned.run.scope.kind !== "cases" ? undefined : [];
  if (planned.batch) planned.batch.add = writer.addBatch;

  let work: StoredWork = {};
  let stop: Stop | undefined;
  try {
    work = await readStoredWork(plan, planned);
    const { done, wasted } = work.progress ?? {};
    const withWaste = (result: Result) => Object.assign(result, { wasted_usd: wasted?.get(resultKey(result)) });
    onEvent({ type: "start", header: writer.header, done: done?.size ?? 0 });
    stop = await runJob(
      { ...planned.job, stored: work.replies },
      {
        signal,
        admit: planned.admit,
        isDone: done && (({ id }, repeat) => done.has(resultKey({ question_id: id, repeat }))),
        onUnscored: (result) => writer.appendProvisional(withWaste(result)),
        onResult(result) {
          writer.append(withWaste(result));
          held?.push(result);
          onEvent({ type: "result", header: writer.header, result });
        },
      },
    );
  } catch (thrown) {
    // A file that changed or went away midway ends this job alone; the others have calls in flight.
    stop = { kind: "setup", message: plan.workspace.secrets.redact(messageOf(thrown)) };
  }
  work.replies?.close();

  // A retry of a complete run's errors that comes to nothing leaves it complete.
  const intact = planned.earlier?.state === "complete" && work.progress?.whole && stop?.kind !== "storage";
  const ended = await writer.finish(intact ? undefined : stop, work.progress?.wanted);
  const header = { ...ended, stop: ended.stop ?? stop };
  const empty = header.summary.total === 0;
  const finished: FinishedRun = held || empty ? { header, rows: () => held ?? [] } : storedRun(resultsDir, header);
  if (store && (!empty || !stop)) {
    const { rows, report } = pathsOf(resultsDir, header.id);
    finished.paths = { rows, report };
    try {
      await writeHtmlReport(report, [finished]);
    } catch (thrown) {
      finished.paths = { rows };
      plan.notes.push(`The results are saved, but their HTML report is not: ${messageOf(thrown)}`);
    }
  }
  onEvent({ type: "finish", header });
  return finished;
}
