import { breathe, outOfBreath } from "../core/breathe.js";
import { hashRequest } from "../core/hash.js";
import { type Job, requestFor } from "../core/run/job.js";
import { pathsOf } from "../store/names.js";
import { allRows } from "../store/read-rows.js";
import { listRuns } from "../store/run-headers.js";
import { ReplyIndex } from "../store/stored-replies.js";
import type { Plan, PlannedJob } from "./plan-run.js";
import { type Progress, readProgress } from "./read-progress.js";

export interface StoredWork {
  /** Close it when done. */
  replies?: ReplyIndex;
  progress?: Progress;
}

/** What a job need not buy again. There is none unless the user asked to resume, reuse or replay. */
export async function readStoredWork(
  { workspace, request }: Plan,
  { job, run, earlier }: PlannedJob,
): Promise<StoredWork> {
  const reuse = request.reuse || request.replay;
  if (!reuse && !earlier) return {};
  const { resultsDir } = workspace;
  const replies = new ReplyIndex();
  const progress = earlier && (await readProgress(pathsOf(resultsDir, earlier.id).rows, job, replies));
  if (!reuse) return { replies, progress };

  const missing = await requestHashes(job);
  const runs = (await listRuns(resultsDir)).filter(
    // A standing file holds replies under any parameters, whatever its header last said.
    ({ id, settings, scope, model }) =>
      id !== earlier?.id &&
      (settings.target === run.settings.target || (scope.kind === "cases" && model === run.model)),
  );
  // The suite's own runs come first, and older ones are read only while a reply is missing. The standing file's
  // rows can be newer than any run, so it is always read.
  const rank = ({ suite, scope }: (typeof runs)[number]) =>
    suite.name !== run.suite.name ? 2 : scope.kind === "cases" ? 0 : 1;
  let judged = run.rater === null;
  for (const header of runs.sort((a, b) => rank(a) - rank(b))) {
    if (missing.size === 0 && (judged || rank(header) === 2)) break;
    const path = pathsOf(resultsDir, header.id).rows;
    for await (const stored of allRows(path)) {
      replies.add(path, stored, "others");
      if (replies.has(stored.row.request_hash)) missing.delete(stored.row.request_hash);
    }
    judged ||= header.key === run.key && header.state === "complete" && header.summary.errors === 0;
  }
  return { replies, progress };
}

async function requestHashes({ suite, target, repeat: repeats }: Job): Promise<Set<string>> {
  const hashes = new Set<string>();
  for (const testCase of suite.cases) {
    if (outOfBreath()) await breathe();
    for (let repeat = 0; repeat < repeats; repeat++)
      hashes.add(hashRequest(target, requestFor(testCase, target), repeat));
  }
  return hashes;
}
