import { UsageError } from "../core/errors.js";
import type { PriceOverride } from "../core/estimate.js";
import { refuseNonJson } from "../core/refuse-non-json.js";
import type { Result } from "../core/result.js";
import { collect, type Run, streamed } from "../core/run.js";
import { breakdownFigures } from "../core/statistics/classes-and-fields.js";
import type { ModelParams, Suite } from "../core/suite.js";
import { type Overview, overviewOf } from "../core/summary.js";
import { createEngine, type Engine } from "../engine/engine.js";
import { consoleReport, type ReportFormat, writeReport } from "../engine/reports.js";
import type { TestCase, TestFile } from "../formats/test-file-schema.js";
import type { SystemFunction } from "../targets/systems/system.js";
import type { RunRequest } from "../workspace/planning/run-request.js";

/** A model's name, or your own system. */
export type Answerer = string | SystemFunction;

/** Whatever is left out comes from the test file, the environment and `.env`, as it does for the CLI. */
export interface Options
  extends Pick<RunRequest, "apiKey" | "tags" | "limit" | "repeat" | "resume" | "reuse" | "replay" | "batch"> {
  model?: Answerer | Answerer[];
  baseUrl?: string;
  /** Several are a panel, which decides by majority. */
  rater?: string | string[];
  template?: string;
  embeddingModel?: string;
  temperature?: number;
  maxTokens?: number;
  reasoningEffort?: ModelParams["reasoning_effort"];
  headers?: ModelParams["headers"];
  extraBody?: ModelParams["extra_body"];
  /** Ids or names. */
  cases?: string[];
  concurrency?: number;
  maxRetries?: number;
  /** In seconds. */
  requestTimeout?: number;
  /** In US dollars. */
  budget?: number;
  /** False leaves the model calls of your own functions and commands alone. */
  trace?: boolean;
  prices?: Record<string, PriceOverride>;
  allowHosts?: string[];
  /** The folder that paths start from and that holds `.env`; the current one, when absent. */
  root?: string;
  /** Stores the run here. Without it, or resume, reuse, replay or batch, the library writes nothing. */
  resultsDir?: string;
  signal?: AbortSignal;
  onResult?(result: Result): void;
}

/** The same as the JSON report: one run per suite, prompt and model. */
export interface Report {
  summary: Overview;
  runs: Run[];
}

export function runFile(path: string, options: Options = {}): Promise<Report> {
  return runRequest({ files: [path] }, options);
}

/** Runs cases written as in a test file, where `custom` and `scorer` may be functions. */
export async function runTests(tests: TestCase[] | TestFile, options: Options = {}): Promise<Report> {
  refuseNonJson(Array.isArray(tests) ? { test_cases: tests } : tests, "runTests");
  return runRequest({ files: [await engineFor(options).readTests(tests)] }, options);
}

export function runBenchmark(benchmark: string, options: Options & { subjects?: string[] } = {}): Promise<Report> {
  return runRequest({ benchmark, subjects: options.subjects }, options);
}

export function runInMemory(suite: Suite, kind: Run["suite"]["kind"], options: Options): Promise<Report> {
  const source = { suite: { kind, name: suite.name }, variants: [{ label: "default", suite }], settings: {} };
  return runRequest({ sources: [source] }, options);
}

/** The row of a suite of one case. Rejects if it has none, or an error. */
export async function runAlone(suite: Suite, options: Options): Promise<Result> {
  const [row] = (await runInMemory(suite, "file", { ...options, repeat: 1 })).runs[0]?.results ?? [];
  if (!row || row.error) throw new Error(row?.error?.message ?? "The call was cancelled.");
  return row;
}

/** Rejects when a run is refused or stops before it has any result, since an empty report has no failures. */
async function runRequest(what: RunRequest, options: Options): Promise<Report> {
  const { apiKey, cases, tags, limit, repeat, resume, reuse, replay, batch, signal, onResult } = options;
  refuseNonJson({ headers: options.headers, extraBody: options.extraBody, prices: options.prices }, "The options");
  const models = [options.model ?? []].flat();
  const params = { headers: options.headers, extra_body: options.extraBody };
  const how = { models, params, apiKey, cases, tags, limit, repeat, resume, reuse, replay, batch };
  const plan = await engineFor(options).plan({ ...how, ...what });
  const finished = await plan.execute({
    signal,
    store: Boolean(options.resultsDir || resume || reuse || replay || batch),
    onEvent: (event) => event.type === "result" && onResult?.(event.result),
  });
  const runs = (await Promise.all(finished.map(collect))).map((run) => ({ ...run, ...breakdownFigures(run.summary) }));
  const stop = runs.every(({ results }) => results.length === 0) ? runs[0]?.stop : undefined;
  if (stop && stop.kind !== "cancelled") throw new UsageError(stop.message);
  return { summary: overviewOf(runs), runs };
}

/** @internal The Engine is no part of the library, and its types need those of Node. */
export function engineFor({ root = process.cwd(), baseUrl, allowHosts, model: _model, ...flags }: Options): Engine {
  return createEngine(() => ({ root, flags, baseUrl, allowedHosts: allowHosts }));
}

export type Reportable = Report | Run | Run[];

/** Prints the console report, and resolves to its text. */
export async function toConsole(report: Reportable, { verbose = false } = {}): Promise<string> {
  let text = "";
  for await (const piece of consoleReport(runsOf(report), { verbose })) text += piece;
  process.stdout.write(text);
  return text;
}

export const toHtml = writing("html");
export const toJson = writing("json");
export const toCsv = writing("csv");
export const toJunit = writing("junit");
export const toMarkdown = writing("markdown");

function writing(format: ReportFormat) {
  return (report: Reportable, path: string): Promise<void> => writeReport(path, runsOf(report), format);
}

function runsOf(report: Reportable) {
  return ("runs" in report ? report.runs : [report].flat()).map(streamed);
}
