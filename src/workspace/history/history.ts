import { dirname } from "node:path";
import { columnKey, entrantKey, sameEntrant } from "../../core/browse/columns.js";
import { messageOf } from "../../core/errors.js";
import { groupBy } from "../../core/group-by.js";
import { hashOf } from "../../core/hash.js";
import { type Result, resultKey } from "../../core/result.js";
import {
  collect,
  inCaseOrder,
  isMeasurement,
  newestFirst,
  type Run,
  type RunHeader,
  type StreamedRun,
  startedTogether,
} from "../../core/run.js";
import { summarize } from "../../core/summary.js";
import { shouldYield, yieldToEventLoop } from "../../core/time-slice.js";
import { folderOf, pathsOf } from "../../store/names.js";
import { allRows, storedRun } from "../../store/read-rows.js";
import { listRuns, recoverHeader } from "../../store/run-headers.js";
import { versionOf } from "../disk-files.js";
import type { Workspace } from "../workspace.js";
import {
  CurrentResults,
  hasFailed,
  isSince,
  mayBeSince,
  type ResultSource,
  type RowStamp,
  resultSources,
  stampOf,
} from "./current-results.js";
import { type Freshness, readFreshness } from "./freshness.js";
import { followRename } from "./renamed-file.js";

/** What is stored of one suite, and the only judge of what in it is current and fresh. It is a snapshot. */
export class History {
  private read?: Promise<Freshness>;

  constructor(
    readonly workspace: Workspace,
    readonly suite: RunHeader["suite"],
    /** Newest first. */
    readonly runs: RunHeader[],
    /** Why some runs could not be listed. Any of them may be the newest. */
    readonly unreadable: string[] = [],
  ) {}

  /** Reads headers only. A run whose header is damaged is listed by what its rows say. */
  static async open(workspace: Workspace, suite: RunHeader["suite"]): Promise<History> {
    await followRename(workspace, suite);
    const damaged = new Map<string, string>();
    const runs = await listRuns(workspace.resultsDir, suite, (message, id) => damaged.set(id, message));
    const history = new History(workspace, suite, runs);
    for (const [id, message] of damaged) {
      const recovered = await recoverHeader(workspace.resultsDir, id, suite);
      if (!recovered) history.unreadable.push(message);
      else runs.push(await history.filledIn(recovered));
    }
    runs.sort(newestFirst);
    return history;
  }

  /** Of every suite that has runs, the one with the newest first. */
  static async all(workspace: Workspace, onDamaged: (message: string) => void): Promise<History[]> {
    const damaged = new Set<string>();
    const all = await listRuns(workspace.resultsDir, undefined, (message, id) => {
      onDamaged(message);
      damaged.add(dirname(id));
    });
    const histories = groupBy(all, ({ suite }) => suiteKey(suite)).map((runs) => {
      const [{ suite }] = runs;
      return damaged.has(folderOf(suite)) ? History.open(workspace, suite) : new History(workspace, suite, runs);
    });
    return Promise.all(histories);
  }

  /** The newest run, single cases apart: their file is always being added to. */
  get lastRun(): RunHeader | undefined {
    return this.runs.find(({ scope }) => scope.kind !== "cases");
  }

  /** One for each model and prompt, by `columnKey`, so a model at two temperatures has two. */
  columns(): Map<string, History> {
    const columns = groupBy(this.runs, columnKey);
    return new Map(columns.map((runs) => [columnKey(runs[0]), new History(this.workspace, this.suite, runs)]));
  }

  rowsOf(header: RunHeader): StreamedRun {
    return storedRun(this.workspace.resultsDir, header);
  }

  /** The newest run of each model and prompt, newest first. Single cases and races are no run of the suite. */
  currentRuns(): RunHeader[] {
    return groupBy(this.runs.filter(isMeasurement), entrantKey).map(([newest]) => newest);
  }

  /** Whether it is the newest run of its model and prompt that has ended. */
  isCurrent(run: RunHeader): boolean {
    return (
      this.runs.find((one) => isMeasurement(one) && one.state !== "running" && sameEntrant(one, run))?.id === run.id
    );
  }

  /**
   * What "the suite's latest run" means, among some of `currentRuns`: the newest, and those that ran beside it. Scored
   * outputs say nothing of the suite's own model, so they count only where no model or system has run.
   */
  latestRuns(among = this.currentRuns()): RunHeader[] {
    const asked = among.filter((run) => !isScoredOutputs(run));
    const runs = asked.length > 0 ? asked : among;
    const [newest] = runs;
    const overlap = (a: RunHeader, b: RunHeader) => (a.finished_at ?? a.started_at) >= b.started_at;
    return runs.filter(
      (run) => newest && (startedTogether(run, newest) || (overlap(run, newest) && overlap(newest, run))),
    );
  }

  /** Those whose baselines the gate would not lend to this run. */
  runsBeside(run: RunHeader): RunHeader[] {
    const latest = this.latestRuns();
    return latest.includes(run) ? latest : this.runs.filter((other) => startedTogether(other, run));
  }

  /**
   * The run as it stands now, for the gate: a case that was since run again, in the same way, has its newer result. A
   * race, or a case asked with other settings, changes it only by failing a case that must pass.
   */
  async withLaterResults(header: RunHeader): Promise<Run> {
    const run = await collect(this.rowsOf(header));
    // A run that was killed or stopped after its last row has nothing left to do.
    if (run.state !== "running" && run.results.length >= run.planned)
      Object.assign(run, { state: "complete", stop: undefined });
    const sources = this.sourcesSince(header);
    if (sources.length === 0) return run;

    let [alike, all] = [new CurrentResults<Result>(), new CurrentResults<Result>()];
    for (const row of run.results) for (const results of [alike, all]) results.add(header, row);
    for (const { run: other, counts } of sources) {
      for await (const row of this.rowsOf(other).rows()) {
        if (!counts(row) || !isSince(row, header)) continue;
        all.add(other, row);
        if (isAlike(header, other, row)) alike.add(other, row);
      }
    }
    const file = await this.freshness();
    [alike, all] = [alike.following(file), all.following(file)];
    const earlier = file?.follow(run.results) ?? run.results;
    const own = new Set(earlier.map(({ question_id }) => question_id));
    const inFile = new Set(file?.caseIds(run.template) ?? own);
    const current = [...all].flatMap((result) => {
      const { question_id: id, must_pass } = result.newest;
      const fails = must_pass && hasFailed(result);
      const wanted = inFile.has(id) && (own.has(id) || run.scope.kind === "full" || fails);
      return (wanted && (fails ? result : alike.on(run, id))) || [];
    });
    if (current.every((result) => result.run === header)) return run;

    const results = withEarlierTries(
      current.flatMap(({ rows }) => rows),
      earlier,
    ).sort(inCaseOrder);
    const lacking = current.reduce((sum, one) => sum + (one.run === header ? run.repeat - one.rows.length : 0), 0);
    const cases = run.scope.kind === "full" && this.suite.kind === "file" ? inFile.size : run.planned / run.repeat;
    const left = lacking + Math.max(0, cases - current.length) * run.repeat;
    const ended = left === 0 && run.state !== "running" && { state: "complete" as const, stop: undefined };
    const rater = run.rater ?? results.find(({ rater_model }) => rater_model)?.rater_model ?? null;
    return { ...run, ...ended, rater, planned: results.length + left, results, summary: summarize(results) };
  }

  /** The other runs that may hold a newer result of one of its cases. */
  sourcesSince(run: RunHeader): ResultSource[] {
    const later = this.runs.filter((other) => other.id !== run.id && sameEntrant(other, run) && mayBeSince(other, run));
    return resultSources([run, ...later].sort(newestFirst)).filter((source) => source.run !== run);
  }

  /** Why a verdict on this run would not be one on the files as they are now, as in "a case was edited". */
  async whyStale(run: RunHeader & { results: RowStamp[] }): Promise<string | undefined> {
    const freshness = await this.freshness();
    if (!freshness) return undefined;
    if (freshness.isGone) return "the test file is gone";
    await freshness.check(run.results);
    for (const row of run.results) {
      if (shouldYield()) await yieldToEventLoop();
      const why = freshness.whyStale(row);
      if (why) return why;
    }
    if (run.scope.kind !== "full") return undefined;
    const cases = freshness.caseIds(run.template).length;
    const answered = new Set(run.results.map(({ question_id }) => question_id)).size;
    const whole = run.state === "complete" ? answered === cases : run.planned <= cases * run.repeat;
    return whole ? undefined : "cases were added or removed";
  }

  /** Nothing, for a benchmark, whose results do not go stale. */
  freshness(): Promise<Freshness> | undefined {
    if (this.suite.kind === "file") this.read ??= readFreshness(this.workspace, this.suite.name);
    return this.read;
  }

  /** The current result of every case on every target. A damaged run is reported, and hides no other. */
  results(): Promise<CurrentResults>;
  results<Row extends RowStamp>(reading: RowReading<Row>): Promise<CurrentResults<Row>>;
  async results({ keep, known = new Map(), onDamaged }: RowReading<RowStamp> = { keep: stampOf }) {
    const { resultsDir } = this.workspace;
    const results = new CurrentResults();
    const unused = new Set(known.keys());
    for (const { run, counts } of resultSources(this.runs)) {
      const path = pathsOf(resultsDir, run.id).rows;
      unused.delete(path);
      try {
        const version = versionOf(path);
        let read = known.get(path);
        if (read?.version !== version) {
          read = { version, rows: [] };
          for await (const row of this.rowsOf(run).rows()) read.rows.push(keep(row));
          known.set(path, read);
        }
        for (const row of read.rows) if (counts(row)) results.add(run, row);
      } catch (thrown) {
        onDamaged?.(messageOf(thrown), run);
      }
    }
    for (const path of unused) known.delete(path);
    return results;
  }

  /** The runs that some view would miss, newest first. A model at two temperatures keeps what is current of each. */
  async runsInUse(): Promise<RunHeader[]> {
    // Single cases are added to their file at any time, with no lock.
    const isOpen = ({ state, batches, scope }: RunHeader) => state !== "complete" || batches || scope.kind === "cases";
    const kept = new Set(this.runs.filter(isOpen));
    for (const column of this.columns().values()) {
      for (const run of column.currentRuns()) kept.add(run);
      for (const { run } of await column.results({ keep: stampOf, onDamaged: (_, run) => kept.add(run) }))
        kept.add(run);
    }
    return this.runs.filter((run) => kept.has(run));
  }

  /** Rows cannot say what their run planned or sent. The file can, and so can a run whose target resolved alike. */
  private async filledIn(run: RunHeader): Promise<RunHeader> {
    const targetOf = async ({ id }: RunHeader) => {
      for await (const { row } of allRows(pathsOf(this.workspace.resultsDir, id).rows)) return row.setup?.hashes.target;
    };
    const sibling = this.runs.find((other) => sameEntrant(other, run));
    const target = await targetOf(run);
    const { settings } = sibling && target && target === (await targetOf(sibling)) ? sibling : run;
    const freshness = run.scope.kind === "cases" ? undefined : await this.freshness();
    if (!freshness) return { ...run, settings };
    const planned = freshness.caseIds(run.template).length * run.repeat;
    const state = run.summary.total < planned ? "interrupted" : "complete";
    return { ...run, settings, planned, state, scope: { kind: "full" } };
  }
}

export const suiteKey = ({ kind, name }: RunHeader["suite"]) => `${kind} ${name}`;

export interface RowReading<Row> {
  /** What to hold of each row. */
  keep(row: Result): Row;
  /** The rows that were read last time, by path, so that only runs that have changed are read again. */
  known?: Map<string, { version: string; rows: Row[] }>;
  onDamaged?(message: string, run: RunHeader): void;
}

/** Whether `score` made the run, from a file of outputs. */
export function isScoredOutputs({ model, settings }: Pick<RunHeader, "model" | "settings">): boolean {
  return settings.target === hashOf(outputsIdentity(model));
}

export const outputsIdentity = (name: string) => `outputs in ${name}`;

/** Running a case again must not make the gate forget that it is flaky, nor, while it fails, that it is broken. */
function withEarlierTries(rows: Result[], earlier: Result[]): Result[] {
  const keyOf = (row: Result) => `${resultKey(row)} ${row.case_hash} ${row.prompt_hash}`;
  const rechecked = new Map(earlier.filter(({ recheck }) => recheck).map((row) => [keyOf(row), row]));
  return rows.map((row) => {
    const { recheck, ...first } = rechecked.get(keyOf(row)) ?? row;
    if (row.recheck || !recheck?.outcome || (row.status === "passed" && recheck.outcome !== "flaky")) return row;
    return { ...row, recheck: { ...recheck, tries: [first, ...recheck.tries] } };
  });
}

function isAlike(run: RunHeader, other: RunHeader, row: Result): boolean {
  const raters = run.rater?.split("+");
  const sameRater =
    row.judge_cost_usd === undefined || !raters || row.rater_model?.split("+").every((one) => raters.includes(one));
  const sameTarget = (row.system_hash ?? other.settings.target) === run.settings.target;
  return other.scope.kind !== "race" && sameTarget && sameRater !== false;
}
