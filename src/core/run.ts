import { type ErrorKind, messageOf } from "./errors.js";
import type { CorrectedRate } from "./labels/corrected-rate.js";
import type { Given, Result } from "./result.js";
import type { BreakdownFigures } from "./statistics/classes-and-fields.js";
import type { Summary } from "./summary.js";

/** One target's pass over one suite. */
export interface Run extends RunHeader, BreakdownFigures {
  results: Result[];
}

/** A run whose rows are read on demand, in the order that they finished, as often as needed. */
export interface StreamedRun {
  header: RunHeader;
  rows(): AsyncIterable<Result> | Iterable<Result>;
}

export function streamed({ results, ...header }: Run): StreamedRun {
  return { header, rows: () => results };
}

export async function collect({ header, rows }: StreamedRun): Promise<Run> {
  const results: Result[] = [];
  for await (const row of rows()) results.push(row);
  return { ...header, results: results.sort(inCaseOrder) };
}

export function inCaseOrder(a: Pick<Result, "index" | "repeat">, b: Pick<Result, "index" | "repeat">): number {
  return a.index - b.index || a.repeat - b.repeat;
}

/** What is known of a run without reading its rows: the content of a `.run.json`. */
export interface RunHeader {
  format_version: number;
  /** The path under the results folder, with `/` and no extension. */
  id: string;
  suite: {
    kind: "file" | "benchmark";
    /** A benchmark's id, or a test file's path from the workspace root. */
    name: string;
  };
  model: string;
  /** The rating template, or for a test file the prompt variant. */
  template: string;
  rater: string | null;
  scope: Scope;
  /** The number of rows in the finished run: cases × repeats. */
  planned: number;
  repeat: number;
  /** Endpoint and parameters, without secrets. */
  settings: Record<string, unknown>;
  /** Runs with the same key ask the same target for the same selection, so one can resume another. */
  key: string;
  /**
   * Each run, resume and run of single cases takes the suite's next number when it starts. These are this run's, in
   * order. They decide what is newer, since a clock can be wrong.
   */
  attempts?: number[];
  given?: Given;
  state: RunState;
  /** Why a `stopped` run ended. */
  stop?: Stop;
  /** The same for all runs that one command or click started. */
  started_at: string;
  /** When the latest resume began. */
  resumed_at?: string;
  finished_at?: string;
  summary: Summary;
  /** Never stored, since labels come later. It is added where a run is shown. */
  corrected?: CorrectedRate;
  /** Provider batches that are paid for and not yet collected. */
  batches?: string[];
  /** How a race ended. Its verdict is on the rows whose `index` is below `reached`; later ones were under way by then. */
  race?: { verdict: string; reached: number };
  /** The tool that wrote the rows, where it is not EvalLens. */
  source?: string;
}

/** A default that stands where the user named no model, or no rater. */
export interface Picked {
  role: "model" | "rater";
  name: string;
  /** Follows "since". */
  why: string;
}

export const FORMAT_VERSION = 1;

/** `interrupted` is never stored: it is a `running` header whose process is gone. */
export type RunState = "running" | "complete" | "stopped" | "interrupted";

export interface Stop {
  kind: ErrorKind | "cancelled" | "storage";
  message: string;
}

/** A key, model or system that is refused before anything is answered is a bad setting, not an outcome. */
export function wasRefused({ stop, summary }: RunHeader): boolean {
  return summary.total === 0 && (stop?.kind === "auth" || stop?.kind === "unknown_model" || stop?.kind === "setup");
}

export function storageStop(thrown: unknown): Stop {
  return { kind: "storage", message: `Results could not be saved: ${messageOf(thrown)}` };
}

/** Whether the run measures its suite, and so can be ranked, gated, charted or resumed. */
export function isMeasurement({ scope }: Pick<RunHeader, "scope">): boolean {
  return scope.kind !== "cases" && scope.kind !== "race";
}

/** 0, for a run from before attempts were counted. */
export const firstAttempt = ({ attempts }: Pick<RunHeader, "attempts">) => attempts?.[0] ?? 0;
export const lastAttempt = ({ attempts }: Pick<RunHeader, "attempts">) => attempts?.at(-1) ?? 0;

/** False for a later result that is laid over the run's own. */
export const isOwnRow = ({ attempts = [0] }: RunHeader, { attempt = 0 }: Result) => attempts.includes(attempt);

/** Among the runs of one suite. */
export function newestFirst(a: RunHeader, b: RunHeader): number {
  return lastAttempt(b) - lastAttempt(a) || (a.started_at + a.id < b.started_at + b.id ? 1 : -1);
}

export function startedTogether(a: RunHeader, b: RunHeader): boolean {
  return a.suite.name === b.suite.name && a.started_at === b.started_at;
}

export interface Scope {
  /**
   * `cases` is the standing file that collects single cases and re-run failures. A `race` is complete as soon as it
   * is decided, and that choice of when to stop biases its mean.
   */
  kind: "full" | "sample" | "shard" | "cases" | "race";
  subjects?: string[];
  tags?: string[];
  limit?: number;
  shard?: {
    /** Counts from 1. */
    index: number;
    count: number;
    /** The same for shards that split the same cases between them. */
    of: string;
  };
}

export type RunEvent =
  /** `done` rows were finished by an earlier attempt. */
  | { type: "start"; header: RunHeader; done: number }
  | { type: "result"; header: RunHeader; result: Result }
  | { type: "finish"; header: RunHeader };

/** How far a run in progress is. All but `earlier` count the rows that this attempt has finished. */
export interface RunCounts {
  earlier: number;
  total: number;
  passed: number;
  errors: number;
  /** Those of the errors that only wait for review. */
  waiting?: number;
}

export const NO_COUNTS: Readonly<RunCounts> = { earlier: 0, total: 0, passed: 0, errors: 0 };

export function countEvent(counts: RunCounts, event: RunEvent): void {
  if (event.type === "start") counts.earlier += event.done;
  if (event.type !== "result") return;
  counts.total++;
  if (event.result.error?.kind === "review") counts.waiting = (counts.waiting ?? 0) + 1;
  if (event.result.status !== "failed") counts[event.result.status === "passed" ? "passed" : "errors"]++;
}

/** A run in progress, as the panel lists it. */
export type LiveRun = Pick<RunHeader, "id" | "suite" | "model" | "scope" | "planned"> &
  RunCounts & {
    /** Why it waits, or the end of the reply that is arriving. */
    doing?: string;
  };

export function liveRunOf({
  id,
  suite,
  model,
  scope,
  planned,
  summary: { total, passed, errors },
}: RunHeader): LiveRun {
  return { id, suite, model, scope, planned, earlier: 0, total, passed, errors };
}

/** The editor streams a case that runs alone, to show its reply as it arrives. */
export const runsAlone = ({ cases }: { cases?: string[] }) => cases?.length === 1;
