import { type Asker, recheck } from "../../core/gate/recheck.js";
import { answeredTries, CASE_FIELDS, isTransportError, type Result, type Try } from "../../core/result.js";
import type { Job } from "../../core/run/job.js";
import { type JobOptions, runJob } from "../../core/run/run-job.js";
import { inCaseOrder, type Stop, storageStop } from "../../core/run.js";
import type { RunWriter } from "../../store/run-writer.js";
import { isScoredOutputs } from "../history/history.js";
import { baselineOf, isUnfinished } from "../planning/plan-recheck.js";
import type { Plan, PlannedJob } from "../planning/plan-run.js";

/** After a job's own cases, asks again those that did worse than in its baseline. The tries go into their rows. */
export async function recheckFailures(
  plan: Plan,
  planned: PlannedJob,
  { writer, rows, stored, signal }: Finishing,
): Promise<Stop | undefined> {
  const baseline = await baselineOf(plan, planned);
  if (!baseline) return undefined;
  const { job, earlier } = planned;
  const results = (await rows()).sort(inCaseOrder);
  const outputs = isScoredOutputs(planned.run);
  const attempt = writer.header.attempts?.at(-1);
  // A run that bought no reply gets the tries that are stored, and pays for none.
  const bought = results.some((row) => row.attempt === attempt && !row.reused && !row.resumed);
  const replay = job.replay || !(bought || isUnfinished(earlier));
  if (replay && !stored) return undefined;
  let stop: Stop | undefined;

  const ask = async (asked: Result[]) => {
    const byId = new Map(asked.map((row) => [row.question_id, row]));
    // A try that was not answered is replaced by the next, which may have its reply.
    const answered = new Map(asked.map((row) => [row, answeredTries(row.recheck)]));
    const keep = (result: Result) => {
      const row = byId.get(result.question_id) as Result;
      if (replay && result.error?.kind === "missing_reply") return;
      row.recheck = { tries: [...(answered.get(row) ?? []), toTry(result)] };
      writer.appendProvisional(row);
    };
    const trials = [];
    for (const testCase of job.suite.cases) {
      const row = byId.get(testCase.id);
      // The repeat is part of every call's hash, so a try has its own reply and verdicts, and is never a repeat's.
      if (row) trials.push({ testCase, index: row.index, repeat: -1 - answeredTries(row.recheck).length });
    }
    // A file of outputs has only the one reply, and it is the judge that is asked again.
    const call: Job["target"]["call"] = (request, options) =>
      job.target.call(request, { ...options, repeat: byId.get(options.caseId ?? "")?.repeat });
    const target = outputs ? { ...job.target, call } : job.target;
    stop ??= await runJob(
      { ...job, target, stored, replay, calls: planned.calls },
      { signal, trials, onResult: keep, onUnscored: keep },
    );
    return !stop;
  };
  const asker: Asker = {
    ask,
    canAsk: ({ error, scores }) =>
      error?.kind !== "invalid_case" && (!outputs || Object.values(scores).some(({ judged }) => judged)),
    save(row) {
      try {
        writer.appendProvisional(row);
      } catch (thrown) {
        stop = storageStop(thrown);
      }
    },
  };
  await recheck(baseline, { ...writer.header, state: "complete", results }, plan.workspace.settings.maxDrop, asker);
  if (stop?.kind === "storage") return stop;
  // The run's own results are whole, so it has not stopped.
  const open = results.flatMap(({ recheck }) => (recheck && !recheck.outcome ? recheck.tries : []));
  const why = stop?.message ?? open.find(({ error }) => isTransportError(error))?.error?.message;
  if (why)
    plan.notes.push(
      `Some cases that got worse on ${job.target.name} were not asked again: ${why} Resume the run to go on.`,
    );
  return undefined;
}

interface Finishing extends Pick<JobOptions, "signal">, Pick<Job, "stored"> {
  writer: RunWriter;
  rows(): Promise<Result[]>;
}

/** Without what its case's row already says. */
function toTry(result: Result): Try {
  const own = Object.entries(result).filter(([field]) => !(CASE_FIELDS as readonly string[]).includes(field));
  return Object.fromEntries(own) as Try;
}
