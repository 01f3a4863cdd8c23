import { existsSync } from "node:fs";
import { messageOf, UsageError } from "../../core/errors.js";
import { type Result, resultKey } from "../../core/result.js";
import type { Watchers } from "../../core/run/job.js";
import { runJob } from "../../core/run/run-job.js";
import { type RunEvent, type RunHeader, type Stop, type StreamedRun, storageStop, wasRefused } from "../../core/run.js";
import { summarize } from "../../core/summary.js";
import { writeHtmlReport } from "../../report/html-report.js";
import { besideSuite, pathsOf } from "../../store/names.js";
import { readLatestRows, recounted, storedRun } from "../../store/read-rows.js";
import { nextAttempt } from "../../store/run-headers.js";
import { createRun, memoryWriter, type RunWriter, reopenRun } from "../../store/run-writer.js";
import { findRecorded } from "../attachment-files.js";
import { History } from "../history/history.js";
import { followRename } from "../history/renamed-file.js";
import { readStoredWork, type StoredWork } from "../history/stored-work.js";
import type { Plan, PlannedJob } from "../planning/plan-run.js";
import type { FinishedRun } from "../planning/run-request.js";
import type { Workspace } from "../workspace.js";

export interface ExecuteOptions {
  signal?: AbortSignal;
  onEvent?(event: RunEvent): void;
  /** Who hears what each run's open cases are doing. */
  watch?(header: RunHeader): Watchers;
  /** False keeps the rows in memory and writes nothing. */
  store?: boolean;
}

/** Runs every job of the plan at once, storing each row as it finishes, and then closes the plan. */
export async function executePlan(plan: Plan, options: ExecuteOptions = {}): Promise<FinishedRun[]> {
  const writers: RunWriter[] = [];
  const histories = new Map<string, History>();
  const discard = () => Promise.allSettled(writers.map((writer) => writer.discard?.()));
  try {
    await plan.authorize();
    // Every file is claimed before the first call, so that a refusal wastes nothing.
    try {
      for await (const writer of openWriters(plan, options, histories)) writers.push(writer);
    } catch (thrown) {
      await Promise.allSettled(
        writers.map((writer) => writer.finish({ kind: "cancelled", message: messageOf(thrown) })),
      );
      await discard();
      if (thrown instanceof UsageError) throw thrown;
      throw new UsageError(`Results cannot be written to ${plan.workspace.resultsDir}: ${messageOf(thrown)}`);
    }
    const runs = await Promise.all(
      plan.jobs.map((planned, at) =>
        executeJob(plan, planned, writers[at] as RunWriter, options, histories.get(planned.run.suite.name)),
      ),
    );
    // Any other empty run is kept, or the gate would take the run before it for the latest.
    if (runs.every(({ header }) => wasRefused(header))) await discard();
    return runs;
  } finally {
    await plan.close();
  }
}

/** The jobs of one suite are one attempt. Runs that reuse need the suite's history too, which is read once for both. */
async function* openWriters(
  { workspace, jobs, request }: Plan,
  { store = true }: ExecuteOptions,
  histories: Map<string, History>,
): AsyncGenerator<RunWriter> {
  const { resultsDir } = workspace;
  const now = new Date();
  if (!store) return yield* jobs.map(({ run }) => memoryWriter(run, now));
  const attempts = new Map<string, number>();
  const begin = async (suite: RunHeader["suite"]) => {
    await followRename(workspace, suite);
    // A resume changes the header of its run, and must see that.
    const history = request.reuse && !jobs.some(({ earlier }) => earlier) && (await History.open(workspace, suite));
    if (history && history.unreadable.length === 0) histories.set(suite.name, history);
    return nextAttempt(resultsDir, suite, histories.get(suite.name)?.runs);
  };
  for (const { run, earlier } of jobs) {
    const attempt = attempts.get(run.suite.name) ?? (await begin(run.suite));
    attempts.set(run.suite.name, attempt);
    yield earlier
      ? reopenRun(resultsDir, { ...earlier, ...run, attempts: [...(earlier.attempts ?? [0]), attempt] }, now)
      : createRun(resultsDir, { ...run, attempts: [attempt] }, now);
  }
}

async function executeJob(
  plan: Plan,
  planned: PlannedJob,
  writer: RunWriter,
  options: ExecuteOptions,
  history?: History,
): Promise<FinishedRun> {
  const { resultsDir } = plan.workspace;
  const { store = true, signal, onEvent = () => {} } = options;
  const { held } = writer;
  const { calls } = planned;
  const unsaved: Result[] = [];
  if (planned.batch) planned.batch.add = writer.addBatch;

  let work: StoredWork = {};
  let stop: Stop | undefined;
  let notStored: Stop | undefined;
  try {
    calls?.open(store ? writer.header : undefined);
    work = await readStoredWork(plan, planned, history);
    const { done, wasted } = work.progress ?? {};
    const attempt = writer.header.attempts?.at(-1);
    const wastedOn = (row: Result) => {
      // A watched call that this row has taken over was no waste.
      const usd = (wasted?.get(resultKey(row)) ?? 0) - (calls?.carried.get(resultKey(row)) ?? 0);
      return usd > 1e-12 ? usd : undefined;
    };
    const stamped = (row: Result) => Object.assign(row, { attempt, wasted_usd: wastedOn(row) });
    onEvent({ type: "start", header: writer.header, done: done?.size ?? 0 });
    stop = await runJob(
      { ...planned.job, stored: work.replies, calls },
      {
        signal,
        ...options.watch?.(writer.header),
        admit: planned.admit,
        isDone: done && (({ id }, repeat) => done.has(resultKey({ question_id: id, repeat }))),
        onUnscored: (result) => writer.appendProvisional(stamped(result)),
        onResult(result) {
          try {
            writer.append(stamped(result));
          } catch (thrown) {
            unsaved.push(result);
            notStored ??= storageStop(thrown);
            throw thrown;
          } finally {
            onEvent({ type: "result", header: writer.header, result });
          }
        },
      },
    );
    if (!stop && existsSync(besideSuite(plan.workspace, planned.run.suite, "baseline"))) {
      const { recheckFailures } = await import("./recheck-failures.js");
      const isWanted = (row: Result) => work.progress?.wanted.has(resultKey(row)) ?? true;
      const rows = async () =>
        (held ?? (await readLatestRows(pathsOf(resultsDir, writer.header.id).rows))).filter(isWanted);
      stop = await recheckFailures(plan, planned, { writer, rows, stored: work.replies, signal });
    }
  } catch (thrown) {
    // A file that changed or went away midway ends this job alone; the others have calls in flight.
    stop = { kind: "setup", message: plan.workspace.secrets.redact(messageOf(thrown)) };
  }
  work.replies?.close();
  plan.notes.push(...(calls?.close() ?? []).map((note) => `${planned.run.model}: ${note}`));
  // A job reports its first reason to stop, and the calls in flight may fail to be stored after that.
  stop = notStored ?? stop;

  // A retry of a complete run's errors that comes to nothing leaves it complete.
  const intact = planned.earlier?.state === "complete" && work.progress?.whole && stop?.kind !== "storage";
  const ended = await writer
    .finish(intact ? undefined : stop, work.progress?.wanted)
    .catch((thrown): RunHeader => ({ ...writer.header, state: "interrupted", stop: storageStop(thrown) }));
  const header = { ...ended, stop: ended.stop ?? stop };
  if (header.stop?.kind === "storage") {
    const shown = held
      ? { header: { ...header, summary: summarize(held) }, rows: () => held }
      : await withUnsaved(storedRun(resultsDir, header), unsaved);
    onEvent({ type: "finish", header: shown.header });
    return shown;
  }
  const empty = header.summary.total === 0;
  let finished: FinishedRun = held || empty ? { header, rows: () => held ?? [] } : storedRun(resultsDir, header);
  if (header.rater && plan.workspace.files.exists(besideSuite(plan.workspace, header.suite, "labels"))) {
    const { withCorrection } = await import("../labels/suite-labels.js");
    finished = await withCorrection(plan.workspace, finished, (text) => plan.notes.push(text));
  }
  if (store && (!empty || !stop)) {
    const { rows, report } = pathsOf(resultsDir, header.id);
    finished.paths = { rows, report };
    try {
      await writeReportOf(plan.workspace, finished);
    } catch (thrown) {
      finished.paths = { rows };
      plan.notes.push(`The results are saved, but their HTML report is not: ${messageOf(thrown)}`);
    }
  }
  onEvent({ type: "finish", header });
  return finished;
}

/** The HTML report beside a stored run. */
export function writeReportOf({ root, resultsDir }: Workspace, run: StreamedRun): Promise<void> {
  return writeHtmlReport(pathsOf(resultsDir, run.header.id).report, [run], (record) => findRecorded(root, record));
}

/** What was paid for is shown, also where it could not be stored. */
async function withUnsaved(stored: FinishedRun, unsaved: Result[]): Promise<FinishedRun> {
  const replaced = new Set(unsaved.map(resultKey));
  async function* rows() {
    for await (const row of stored.rows()) if (!replaced.has(resultKey(row))) yield row;
    yield* unsaved;
  }
  try {
    return { header: await recounted({ header: stored.header, rows }), rows };
  } catch {
    // The folder is gone, and the totals that were counted along the way are all that is left of its rows.
    return { header: stored.header, rows: () => unsaved };
  }
}
