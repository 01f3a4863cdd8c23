import { hashCase, hashOf, hashRequest } from "../../core/hash.js";
import { type Result, resultKey, type Setup } from "../../core/result.js";
import { checksFor, type Job, requestFor } from "../../core/run/job.js";
import { firstAttempt, newestFirst, type RunHeader } from "../../core/run.js";
import { shouldYield, yieldToEventLoop } from "../../core/time-slice.js";
import { judgingOf, pathsOf } from "../../store/names.js";
import { allRows } from "../../store/read-rows.js";
import { listRuns } from "../../store/run-headers.js";
import type { CallFile } from "../../store/stored-calls.js";
import { hasReply, ReplyIndex, type ReplyOrigin, turnsOf } from "../../store/stored-replies.js";
import type { Plan, PlannedJob } from "../planning/plan-run.js";
import { FilesRead } from "./current-code.js";
import { isSince, mayBeSince, resultSources, stampOf } from "./current-results.js";
import { History } from "./history.js";

export interface StoredWork {
  /** Close it when done. */
  replies?: Pick<ReplyIndex, "find" | "close">;
  progress?: Progress;
}

/** What a job need not buy again. There is none unless the user asked to resume, reuse, replay or run what changed. */
export async function readStoredWork(
  { workspace, request }: Plan,
  { job, run, earlier, stored, bystanders }: PlannedJob,
  opened?: History,
): Promise<StoredWork> {
  if (stored) return { replies: stored };
  const reuse = request.reuse || request.replay;
  const takesAll = request.only === "changed" || request.rescore;
  const takesCurrent = takesAll || !!bystanders?.size;
  const isTaken = (row: Result) => !!(takesAll || bystanders?.has(row.question_id));
  if (!reuse && !earlier && !takesCurrent) return {};
  const { resultsDir, root } = workspace;
  const read = new FilesRead(root);
  const isUsable = (row: Pick<Result, "read_files">) => !read.changedAmong(row.read_files);
  const replies = new ReplyIndex(isUsable);
  async function* index(header: RunHeader, origin: ReplyOrigin, counts: (row: Result) => boolean = () => true) {
    const path = pathsOf(resultsDir, header.id).rows;
    for await (const stored of allRows(path)) {
      if (stored.row.read_files) await read.check(stored.row.read_files);
      if (counts(stored.row)) replies.add(path, stored, origin);
      yield stored;
    }
  }
  const progress = earlier && (await readProgress(index(earlier, "own"), job, isUsable));

  const history = opened ?? (await History.open(workspace, run.suite));
  const mayHold = (other: RunHeader) =>
    other.id !== earlier?.id &&
    // The single cases of a system, and those stored by 0.1.0, share a file whatever their target's version.
    (other.settings.target === run.settings.target ||
      (other.model === run.model && (other.scope.kind === "cases" || !other.settings.target)));
  const own = history.runs.filter(mayHold);
  if (earlier) {
    const first = firstOfUnfinished(history.runs, earlier);
    for (const other of own.filter((one) => mayBeSince(one, first))) {
      for await (const _ of index(other, "cases", (row) => isSince(row, first)));
    }
  }
  for (const { run: other } of takesCurrent ? resultSources(history.runs) : []) {
    if (!mayHold(other)) continue;
    for await (const stored of index(other, "any", isTaken)) {
      // A function needs no `depends_on` here, since what it read is known. A command's or an endpoint's files are not.
      if (isTaken(stored.row) && (stored.row.read_files || request.rescore))
        replies.add(pathsOf(resultsDir, other.id).rows, stored, "cases");
    }
  }
  // An edited app may say the same again, and what a judge or a simulated user answered to that still holds.
  if ((reuse || takesAll) && run.rater && job.target.kind === "system") {
    const ofApp = history.runs.filter((other) => other.model === run.model && other.template === run.template);
    for (const other of ofApp.filter(({ id }) => id !== earlier?.id)) {
      if (!mayHold(other)) for await (const _ of index(other, "tried"));
      if (other.state === "complete" && other.scope.kind === "full" && other.summary.errors === 0) break;
    }
  }
  // What `judge` paid for serves a run with the rater or the wording that it found.
  const tried = judgingOf(resultsDir, run.suite);
  for (const { id } of (reuse || !earlier) && run.rater ? await listRuns(tried.resultsDir, tried.suite) : []) {
    const path = pathsOf(tried.resultsDir, id).rows;
    for await (const row of allRows(path)) replies.add(path, row, "tried");
  }
  if (!reuse) return { replies, progress };

  // The suite's own runs come first, and older ones are read only while a reply is missing.
  const missing = await requestHashes(job);
  const take = async (header: RunHeader) => {
    for await (const { row } of index(header, "any"))
      if (replies.has(row.request_hash)) missing.delete(row.request_hash);
  };
  let judged = run.rater === null;
  for (const header of own.filter(({ scope }) => scope.kind !== "cases")) {
    if (missing.size === 0 && judged) break;
    await take(header);
    judged ||= header.key === run.key && header.state === "complete" && header.summary.errors === 0;
  }
  // Single cases can be newer than any run, so they are always read.
  for (const header of own.filter(({ scope }) => scope.kind === "cases")) await take(header);
  for (const header of missing.size > 0 ? await listRuns(resultsDir) : []) {
    if (missing.size > 0 && header.suite.name !== run.suite.name && mayHold(header)) await take(header);
  }
  return { replies, progress };
}

/** Where a watched system's own model calls are kept, with the runs whose calls the user asked to take. */
export async function openStoredCalls({ workspace, request }: Plan, { run, earlier }: PlannedJob): Promise<CallFile> {
  const { CallFile } = await import("../../store/stored-calls.js");
  const takesAny = request.reuse || request.replay || request.only === "changed";
  return new CallFile(workspace.resultsDir, run.template, request.replay === true, async () => {
    const { runs } = takesAny || earlier ? await History.open(workspace, run.suite) : { runs: [] };
    const first = earlier && firstOfUnfinished(runs, earlier);
    return runs
      .filter((other) => other.model === run.model && (takesAny || (first && mayBeSince(other, first))))
      .sort(newestFirst)
      .map((other) => ({ run: other, origin: other.id === earlier?.id ? "own" : takesAny ? "any" : "cases" }));
  });
}

/** Starting a run again does not make waste of the one that was cut short: a resume goes on from all of them. */
function firstOfUnfinished(runs: RunHeader[], resumed: RunHeader): RunHeader {
  const before = runs.filter(
    (run) => run.key === resumed.key && newestFirst(resumed, run) < 0 && run.id !== resumed.id,
  );
  const finished = before.findIndex(({ state }) => state === "complete");
  const unfinished = resumed.state === "complete" ? [] : before.slice(0, finished === -1 ? undefined : finished);
  return unfinished.reduce((first, run) => (firstAttempt(run) <= firstAttempt(first) ? run : first), resumed);
}

async function requestHashes({ suite, target, repeat: repeats }: Job): Promise<Set<string>> {
  const hashes = new Set<string>();
  for (const testCase of suite.cases) {
    if (shouldYield()) await yieldToEventLoop();
    for (let repeat = 0; repeat < repeats; repeat++)
      hashes.add(hashRequest(target, requestFor(testCase, target), repeat));
  }
  return hashes;
}

interface Progress {
  /** The keys of every row that the run should end with. */
  wanted: Set<string>;
  /** Those that are scored already, for the case as it is now. */
  done: Set<string>;
  /** Every wanted row is there for the case as it is now, if only as an error. */
  whole: boolean;
  /** What has been paid for each row and cannot be used again. */
  wasted: Map<string, number>;
}

/** How far the earlier attempts at a run got, from all of its rows. */
async function readProgress(
  rows: AsyncIterable<{ row: Result }>,
  job: Job,
  isUsable: (row: Pick<Result, "read_files">) => boolean,
): Promise<Progress> {
  const progress: Progress = { wanted: new Set(), done: new Set(), whole: true, wasted: new Map() };
  const earlier = new Map<
    string,
    Pick<Result, "read_files"> & { version: string; scored: boolean; rescorable: boolean }
  >();
  for await (const { row } of rows) {
    const scored = !row.error && hasSetup(row, job.labels.setup);
    const { read_files } = stampOf(row);
    earlier.set(resultKey(row), { version: versionOf(row, row), scored, rescorable: hasReply(row), read_files });
    const wasted = wastedBy(row);
    // A later row may have made use of what an earlier one could not.
    if (wasted > 0) progress.wasted.set(resultKey(row), wasted);
    else progress.wasted.delete(resultKey(row));
  }
  for (const testCase of job.suite.cases) {
    if (shouldYield()) await yieldToEventLoop();
    const version = versionOf(hashCase(testCase), { ...testCase, must_pass: testCase.mustPass });
    // No hash can tell whether code has changed, so it scores the stored reply again.
    const byCode = job.suite.scorers !== undefined || checksFor(testCase, job.suite).some(({ runsCode }) => runsCode);
    for (let repeat = 0; repeat < job.repeat; repeat++) {
      const key = resultKey({ question_id: testCase.id, repeat });
      const row = earlier.get(key);
      progress.wanted.add(key);
      if (row?.version !== version || !isUsable(row)) progress.whole = false;
      else if (row.scored && !(byCode && row.rescorable)) progress.done.add(key);
    }
  }
  return progress;
}

/** A row that came by its target or judge another way is scored again from its reply, or it could stay stale for good. */
function hasSetup({ setup }: Result, now: Setup | undefined): boolean {
  if (!setup || !now) return true;
  const sameModel = setup.given?.model === now.given?.model;
  return sameModel && Object.entries(setup.hashes).every(([key, hash]) => now.hashes[key] === hash);
}

function versionOf(
  hashes: Pick<Result, "case_hash" | "prompt_hash">,
  marks: Pick<Result, "name" | "tags" | "must_pass">,
) {
  return hashOf([hashes.case_hash, hashes.prompt_hash, marks.name, marks.tags, marks.must_pass]);
}

/** The row that replaces this one accounts for the replies that it takes over, and for no others. */
function wastedBy(row: Result): number {
  if (!row.error) return row.wasted_usd ?? 0;
  const inTurns = turnsOf(row).reduce((sum, { cost_usd }) => sum + (cost_usd ?? 0), 0);
  const paid =
    (hasReply(row) || row.reused ? 0 : Math.max(0, (row.cost_usd ?? 0) - inTurns)) + (row.judge_cost_usd ?? 0);
  const carried = row.side_calls?.filter(({ no_reuse, reused }) => !no_reuse && !reused) ?? [];
  const lost = carried.reduce((left, { cost_usd }) => left - (cost_usd ?? 0), paid);
  return (row.wasted_usd ?? 0) + (lost > 1e-12 ? lost : 0);
}
