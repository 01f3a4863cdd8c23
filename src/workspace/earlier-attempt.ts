import { breathe, outOfBreath } from "../core/breathe.js";
import { UsageError } from "../core/errors.js";
import { hashCase, hashOf } from "../core/hash.js";
import { resultKey } from "../core/result.js";
import type { Job } from "../core/run/job.js";
import type { RunHeader } from "../core/run.js";
import { pathsOf } from "../store/names.js";
import { allRows } from "../store/read-rows.js";
import { listRuns } from "../store/run-headers.js";
import type { NewRun } from "../store/run-writer.js";
import type { ReplyIndex } from "../store/stored-replies.js";
import type { RunRequest } from "./run-request.js";
import type { Workspace, WorkspaceOptions } from "./workspace.js";

/** The run that a request continues. A batch that is paid for is continued even without --resume. */
export async function findEarlierAttempt({ resultsDir }: Workspace, { resume, batch }: RunRequest, run: NewRun) {
  if (!resume && !batch) return undefined;
  const runs = await listRuns(resultsDir, run.suite);
  const found = runs.find(({ id, key }) => (typeof resume === "string" ? id === resume : key === run.key));
  if (typeof resume === "string" && found?.key !== run.key) {
    throw new UsageError(
      "The model or its settings have changed since that run, so it cannot be resumed. Run it again.",
    );
  }
  if (!found || !(resume || found.batches)) return undefined;
  if (found.state === "running") throw new UsageError(`${found.id} is still running. Wait for it to end, or stop it.`);
  return found;
}

/** Leaves out the cases themselves, so that a run can be resumed after some are edited. */
export function keyOf(
  { model, settings, template, rater, scope, repeat }: Omit<NewRun, "key">,
  picked = [null, null] as unknown[],
) {
  const { kind, subjects, tags, limit, shard } = scope;
  return hashOf([
    model,
    settings.target,
    template,
    rater,
    repeat,
    kind,
    subjects,
    tags,
    limit,
    shard?.index,
    shard?.count,
    picked,
  ]);
}

/** What to ask for, and with which flags, to resume a stored run. */
export function requestToResume(header: RunHeader): { request: RunRequest; flags: WorkspaceOptions["flags"] } {
  const { id, suite, model, template, rater, repeat, scope } = header;
  const { subjects, tags, limit, shard } = scope;
  const what =
    suite.kind === "file" ? { files: [suite.name], variants: [template] } : { benchmark: suite.name, subjects };
  return {
    request: {
      ...what,
      models: [model],
      tags,
      limit,
      repeat,
      shard: shard && { index: shard.index, count: shard.count },
      resume: id,
    },
    flags: suite.kind === "benchmark" ? { template, rater } : {},
  };
}

export interface Progress {
  /** The keys of every row that the run should end with. */
  wanted: Set<string>;
  /** Those that are scored already, for the case as it is now. */
  done: Set<string>;
}

/** Reads how far an earlier attempt got, and puts its replies in the index. */
export async function readProgress(
  resultsDir: string,
  earlier: RunHeader,
  job: Job,
  index: ReplyIndex,
): Promise<Progress> {
  const path = pathsOf(resultsDir, earlier.id).rows;
  const scored = new Map<string, string>();
  for await (const stored of allRows(path)) {
    const { row } = stored;
    index.add(path, stored, "own");
    if (row.error) scored.delete(resultKey(row));
    else scored.set(resultKey(row), row.case_hash + row.prompt_hash);
  }
  const progress: Progress = { wanted: new Set(), done: new Set() };
  for (const testCase of job.suite.cases) {
    if (outOfBreath()) await breathe();
    const { case_hash, prompt_hash } = hashCase(testCase);
    for (let repeat = 0; repeat < job.repeat; repeat++) {
      const key = resultKey({ question_id: testCase.id, repeat });
      progress.wanted.add(key);
      if (scored.get(key) === case_hash + prompt_hash) progress.done.add(key);
    }
  }
  return progress;
}
