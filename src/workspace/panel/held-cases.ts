import { CaseTable } from "../../core/browse/case-table.js";
import { columnKey } from "../../core/browse/columns.js";
import { type ShownRow, toShownRow } from "../../core/browse/shown-row.js";
import { groupBy } from "../../core/group-by.js";
import type { CorrectedRate } from "../../core/labels/corrected-rate.js";
import type { Result } from "../../core/result.js";
import type { RunHeader } from "../../core/run.js";
import { Tally } from "../../core/summary.js";
import { shouldYield, yieldToEventLoop } from "../../core/time-slice.js";
import { underIdsOf } from "../../core/twins.js";
import { formatCount, plural } from "../../core/wording.js";
import type { Overview } from "../../report/viewer-messages.js";
import { CurrentResults, type RowStamp, stampOf } from "../history/current-results.js";
import type { Freshness } from "../history/freshness.js";
import { hashReply, type ReplyHashes } from "../labels/suite-labels.js";
import { type Choice, type ChosenRun, sameSuite } from "./choose-runs.js";

export interface HeldRow extends ShownRow, RowStamp {
  /** An index into the choice's parts; past their end, for a run that began since. */
  part: number;
  /** Of the whole prompt and reply, where a judge scored them. */
  hashes?: ReplyHashes;
}

/** The rows of some runs, in memory so that they can be filtered quickly. Long texts are clipped to bound its size. */
export class HeldCases {
  readonly table: CaseTable<HeldRow>;
  readonly headers: RunHeader[];
  private readonly limit: number;
  /** By column and suite. */
  private readonly results = new Map<string, CurrentResults<HeldRow>>();

  constructor(readonly choice: Choice) {
    this.table = new CaseTable(choice.columns);
    this.headers = choice.parts.map(({ run }) => run.header);
    const rows = this.headers.reduce((sum, { planned }) => sum + planned, 1);
    this.limit = Math.max(4000, Math.floor(HELD_CHARACTERS / rows));
  }

  /** Twins may have had other ids in each run. They go by those of `file`, else by those of their suite's last run here. */
  async load(file?: Promise<Freshness>): Promise<void> {
    const { parts } = this.choice;
    const read: HeldRow[][] = [];
    for (const [at, part] of parts.entries()) {
      const rows: HeldRow[] = [];
      read.push(rows);
      for await (const row of part.run.rows()) {
        if (shouldYield()) await yieldToEventLoop();
        if (isListed(part, row)) rows.push(this.hold(at, row));
      }
    }
    const lastOf = (at: number) =>
      parts.findLastIndex(({ run }) => sameSuite(run.header.suite, (this.headers[at] as RunHeader).suite));
    const followed =
      (await file)?.follow(read.flat()) ?? read.flatMap((rows, at) => underIdsOf(rows, read[lastOf(at)] ?? []));
    for (const row of followed) {
      if (shouldYield()) await yieldToEventLoop();
      this.add(parts[row.part] as ChosenRun, row);
    }
  }

  /** Takes a row of a run in progress. With `byModel`, also one of a run that was not yet listed. */
  addLive(header: RunHeader, row: Result, byModel: boolean): void {
    const own = this.headers.findIndex(({ id }) => id === header.id);
    const alike = ({ run: { header: other } }: ChosenRun) =>
      byModel && sameSuite(other.suite, header.suite) && columnKey(other) === columnKey(header);
    const part = this.choice.parts[own] ?? this.choice.parts.find(alike);
    if (part && isListed(part, row)) this.add(part, this.hold(own === -1 ? this.headers.push(header) - 1 : own, row));
  }

  /** One entry for each column and suite, with figures for the rows that are listed, less those that are out of date. */
  async overview(freshness?: Freshness, correct?: Correct): Promise<Overview> {
    await freshness?.check(this.table.lines().flatMap(({ cells }) => cells.flat()));
    const outdated = new Set<string>();
    const { columns, entrants, parts } = this.choice;
    const runs: Overview["runs"] = [];
    for (const group of groupBy(parts, ({ column, run }) => `${column} ${run.header.suite.name}`)) {
      const { run, column, subjects } = group.at(-1) as ChosenRun;
      let { planned } = run.header;
      // Old failures are left out with the old passes, or any edit would seem to lower the pass rate.
      const counted: HeldRow[] = [];
      const summary = await this.summarize(column, run.header.suite, (row) => {
        if (!freshness?.whyStale(row)) return counted.push(row) > 0;
        outdated.add(row.question_id);
        planned--;
        return false;
      });
      const scope = { ...run.header.scope, subjects: subjects ?? run.header.scope.subjects };
      const whole = { state: "complete" as const, finished_at: undefined, scope: { kind: "full" as const } };
      const header = {
        ...run.header,
        scope,
        planned,
        ...(group.length > 1 && whole),
        ...(subjects && { finished_at: undefined }),
      };
      const corrected = await correct?.(header, counted);
      runs.push({ ...header, settings: {}, summary, corrected, label: columns[column] as string });
    }
    const clipped = `Texts over ${formatCount(this.limit)} characters are clipped here, and a search covers only what is shown. The results file has them whole.`;
    const notes = [...this.choice.notes, ...(this.table.clipped ? [clipped] : [])];
    if (outdated.size > 0) {
      notes.unshift(
        `Not counted: ${plural(outdated.size, "case")} whose prompt, criteria, settings or code changed since the run. The list shows the old results; Run Changed gets new ones.`,
      );
    }
    return { columns, entrants, runs, notes };
  }

  private hold(at: number, row: Result): HeldRow {
    const held: HeldRow = Object.assign(stampOf(row), toShownRow(row, this.limit), { part: at });
    if (Object.values(row.scores).some(({ judged }) => judged)) held.hashes = hashReply(row);
    return held;
  }

  private add({ column }: ChosenRun, held: HeldRow): void {
    const run = this.headers[held.part] as RunHeader;
    const key = `${column} ${run.suite.name}`;
    const results = this.results.get(key) ?? new CurrentResults();
    this.results.set(key, results);
    results.add(run, held);
    this.table.add({ column, suite: run.suite, part: held.part }, held, results.on(run, held.question_id)?.rows);
  }

  private async summarize(column: number, suite: RunHeader["suite"], counts: (row: HeldRow) => boolean) {
    const lines = this.table.lines().filter((line) => sameSuite(line.suite, suite));
    const tally = new Tally(lines.reduce((most, { cells }) => Math.max(most, cells[column]?.length ?? 0), 1));
    for (const { cells } of lines) {
      if (shouldYield()) await yieldToEventLoop();
      for (const row of cells[column] ?? []) if (counts(row)) tally.add(asResult(row));
    }
    return { ...tally.snapshot(), subjects: {} };
  }
}

const isListed = ({ subjects, counts }: ChosenRun, row: Result) =>
  (!subjects || subjects.includes(row.subject ?? "")) && counts?.(row) !== false;

type Correct = (run: RunHeader, rows: HeldRow[]) => Promise<CorrectedRate | undefined>;

const HELD_CHARACTERS = 50_000_000;

/** A held row has every field that the tally and the gate read. */
export function asResult(row: HeldRow): Result {
  return row as unknown as Result;
}
