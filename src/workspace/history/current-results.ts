import { isWaiting } from "../../core/browse/causes.js";
import { entrantKey, sameEntrant, type TargetName } from "../../core/browse/columns.js";
import { isNewer, type Result, type Setup } from "../../core/result.js";
import { firstAttempt, lastAttempt, type RunHeader } from "../../core/run.js";

/**
 * The current result of each case on each model and prompt: the repeats that one run gave it, of the run that answered
 * it last. Repeats of different runs are never mixed, or a case that was fixed would look flaky.
 */
export class CurrentResults<Row extends RowStamp = RowStamp> {
  /** Every model that has a row. */
  readonly models = new Set<string>();
  newest?: Row;
  /** Enough rows to show every setup and list of files among them, so that `Freshness` need not check the rest. */
  readonly samples: Row[] = [];
  private readonly byCase = new Map<string, CaseResult<Row>[]>();

  /** Rows may come in any order, and more than once. */
  add(run: RunHeader, row: Row): void {
    const results = this.byCase.get(row.question_id) ?? [];
    this.byCase.set(row.question_id, results);
    const own = results.find((result) => result.run.id === run.id && belongsWith(run, result.newest, row));
    if (!own) results.push({ run, rows: [row], newest: row });
    else if (!own.rows.some((old) => old.repeat === row.repeat && isNewer(old, row))) {
      own.rows = [...own.rows.filter(({ repeat }) => repeat !== row.repeat), row].sort((a, b) => a.repeat - b.repeat);
      if (!isNewer(own.newest, row)) own.newest = row;
    }
    const last = this.samples.at(-1);
    if (!last || ORIGIN.some((field) => last[field] !== row[field])) this.samples.push(row);
    this.models.add(row.model);
    if (!this.newest || isNewer(row, this.newest)) this.newest = row;
  }

  /** One for each model and prompt that has answered the case. */
  of(caseId: string): readonly CaseResult<Row>[] {
    const results = this.byCase.get(caseId) ?? [];
    if (results.length < 2) return results;
    const current: CaseResult<Row>[] = [];
    for (const result of results) {
      const at = current.findIndex(({ run }) => sameEntrant(run, result.run));
      if (at === -1) current.push(result);
      else if (isNewer(result.newest, (current[at] as CaseResult<Row>).newest)) current[at] = result;
    }
    return current;
  }

  on(target: TargetName, caseId: string): CaseResult<Row> | undefined {
    return this.of(caseId).find(({ run }) => sameEntrant(run, target));
  }

  /** These results under the ids that their cases have in the file now; this very object, where no twin has moved. */
  following(file: { follow(rows: Row[]): Row[] } | undefined): CurrentResults<Row> {
    const results = [...this.byCase.values()].flat();
    const rows = results.flatMap(({ rows }) => rows);
    const now = file?.follow(rows) ?? rows;
    if (now === rows) return this;
    const followed = new CurrentResults<Row>();
    let at = 0;
    for (const { run, rows } of results) for (const _ of rows) followed.add(run, now[at++] as Row);
    return followed;
  }

  *[Symbol.iterator](): Generator<CaseResult<Row>> {
    for (const id of this.byCase.keys()) yield* this.of(id);
  }
}

const ORIGIN = ["model", "setup", "settings_hash", "system_hash", "read_files"] as const;

/** What one run made of one case. */
export interface CaseResult<Row extends RowStamp = RowStamp> {
  run: RunHeader;
  /** In the order of their repeats. */
  rows: Row[];
  newest: Row;
}

/** Some repeat did not pass. To ask again for a reply that waits for review would only replace it. */
export function hasFailed({ rows }: CaseResult): boolean {
  return rows.some((row) => row.status !== "passed" && !isWaiting(row));
}

/** All that decides whether a row is current and fresh. Each view adds what it shows. */
export type RowStamp = Pick<Result, (typeof STAMP)[number]>;

export function stampOf(row: Result): RowStamp {
  const stamp: Record<string, unknown> = {};
  for (const field of STAMP) if (row[field] !== undefined) stamp[field] = row[field];
  stamp.setup = sharedSetup(row.setup);
  stamp.read_files = sharedFiles(row.read_files);
  return stamp as RowStamp;
}

/** Rows that follow each other mostly have the same value, and are given one object to hold and to look up. */
function sharing<Value>() {
  let last: { text: string; value: Value } | undefined;
  return (value: Value | undefined) => {
    if (value === undefined || value === last?.value) return value;
    const text = JSON.stringify(value);
    if (last?.text !== text) last = { text, value };
    return last.value;
  };
}

const sharedSetup = sharing<Setup>();
const sharedFiles = sharing<Result["read_files"]>();

const STAMP = [
  "question_id",
  "model",
  "template",
  "subject",
  "repeat",
  "attempt",
  "timestamp",
  "status",
  "error",
  "case_hash",
  "prompt_hash",
  "system_hash",
  "settings_hash",
  "setup",
  "read_files",
] as const;

/** A run that may hold a current result, and which of its rows still count. */
export interface ResultSource {
  run: RunHeader;
  counts(row: Pick<Result, "attempt" | "timestamp" | "subject">): boolean;
}

/**
 * Of runs listed newest first. A complete run of every case replaces all that its target had before it began; one of
 * some subjects does so for those subjects.
 */
export function resultSources(runs: RunHeader[]): ResultSource[] {
  const complete = new Map<string, RunHeader[]>();
  return runs.flatMap((run): ResultSource[] => {
    const newer = complete.get(entrantKey(run)) ?? [];
    const covers = ({ scope: { subjects } }: RunHeader, wanted?: (string | null)[]) =>
      !subjects || wanted?.every((subject) => subjects.includes(subject ?? ""));
    const collects = run.scope.kind === "cases";
    if (!collects && newer.some((one) => covers(one, run.scope.subjects) && !mayBeSince(run, one))) {
      return [];
    }
    if (isWhole(run)) complete.set(entrantKey(run), [...newer, run]);
    if (!collects) return [{ run, counts: () => true }];
    // The file of single cases holds rows of any age.
    const whole = runs.filter((other) => isWhole(other) && sameEntrant(other, run));
    return [{ run, counts: (row) => !whole.some((one) => covers(one, [row.subject]) && !isSince(row, one)) }];
  });
}

/** Whether the row was made after the run began. */
export function isSince(row: Pick<Result, "attempt" | "timestamp">, run: RunHeader): boolean {
  const { attempt = 0, timestamp } = row;
  return attempt >= firstAttempt(run) && (attempt > 0 || timestamp >= run.started_at);
}

/** Whether the other run may hold a row that was made after this one began. */
export function mayBeSince(other: RunHeader, run: RunHeader): boolean {
  const timestamp = other.scope.kind === "cases" ? run.started_at : (other.resumed_at ?? other.started_at);
  return isSince({ attempt: lastAttempt(other), timestamp }, run);
}

const isWhole = ({ scope, state }: RunHeader) => scope.kind === "full" && state === "complete";

/** A resume adds to its run, but each attempt in the file of single cases is a run of its own. */
function belongsWith({ scope }: RunHeader, a: RowStamp, b: RowStamp): boolean {
  return (
    scope.kind !== "cases" ||
    (a.attempt === b.attempt &&
      a.case_hash === b.case_hash &&
      a.prompt_hash === b.prompt_hash &&
      a.system_hash === b.system_hash)
  );
}
