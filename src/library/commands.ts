import { UsageError } from "../core/errors.js";
import type { Generation } from "../core/generate/generation.js";
import type { Imported, ImportOptions } from "../core/imported.js";
import type { RaterRanking } from "../core/labels/rank-raters.js";
import type { Optimization } from "../core/optimize/optimization.js";
import type { PairOutcome, Preference } from "../core/prefer/preference.js";
import type { Run } from "../core/run.js";
import { type Answerer, engineFor, type Options, type Report } from "./run-tests.js";

export interface RankingOptions extends Omit<Options, "model" | "rater" | "apiKey"> {
  /** Each is asked about the labelled replies that it has not judged. A list among them is one panel. */
  raters?: (string | string[])[];
  /** Wordings to try beside the file's own, and the name of their rubric where there are several. */
  rubrics?: string[];
  scorer?: string;
}

/** Ranks raters and wordings against a test file's labels. It reads the results folder, and stores its verdicts there. */
export async function rankRaters(file: string, options: RankingOptions = {}): Promise<RaterRanking> {
  const { raters = [], rubrics, scorer, signal } = options;
  if (rubrics && raters.length === 0) throw new UsageError("Name the raters to try these wordings with.");
  const engine = engineFor(options);
  if (raters.length > 0) {
    const judging = { raters: raters.map((rater) => [rater].flat().join(", ")), rubrics, scorer };
    const runs = await (await engine.plan({ files: [file], judging })).execute({ signal });
    const stop = runs.find(({ header }) => header.stop && header.stop.kind !== "cancelled")?.header.stop;
    if (stop) throw new UsageError(stop.message);
  }
  return engine.rankRaters(file);
}

export interface PreferOptions extends JudgeOptions {
  /** What better means; by default, more correct and helpful. */
  question?: string;
  /** Ends as soon as the evidence decides, as a race does. */
  stopEarly?: boolean;
}

type JudgeOptions = Pick<
  Options,
  | ("rater" | "baseUrl" | "allowHosts" | "prices" | "budget" | "concurrency" | "maxRetries" | "requestTimeout")
  | ("root" | "resultsDir" | "reuse" | "signal")
>;

/** Asks a judge which run gave the better replies. Each side is a run, a report of one run, or a file that holds one. */
export async function prefer(
  baseline: Run | Report | string,
  candidate: Run | Report | string,
  options: PreferOptions = {},
): Promise<Preference & { outcomes: Record<string, PairOutcome> }> {
  const engine = engineFor(options);
  const asking = await engine.askPreference([sideOf(baseline), sideOf(candidate)], options);
  const store = Boolean(options.resultsDir || options.reuse);
  const plan = await engine.plan({ ...asking.request, reuse: store }, asking);
  const { preference, outcomes } = await asking.execute(plan, { signal: options.signal, store });
  const { stop, win_rate } = preference;
  if (stop && stop.kind !== "cancelled" && win_rate === null) throw new UsageError(stop.message);
  return { ...preference, outcomes };
}

function sideOf(given: Run | Report | string) {
  if (typeof given === "string") return { name: given };
  const [run, ...others] = "runs" in Object(given) ? (given as Report).runs : [given as Run];
  if (!Array.isArray(run?.results) || others.length > 0) throw new UsageError("prefer takes one run on each side.");
  return run;
}

export interface GenerateOptions
  extends Omit<OptimizeOptions, "prompt" | "maxCalls" | "resume" | "tags" | "headers" | "extraBody"> {
  /** Documents that the cases ask about: files, folders or globs. */
  from?: string | string[];
  /** 10, when absent. */
  count?: number;
}

/** Has a model write cases, and adds them to a test file. For a prompt file, it makes a test file beside it. */
export async function generate(file: string, options: GenerateOptions = {}): Promise<Generation> {
  const { model, from = [], count, writer, reuse, apiKey, signal, onProgress } = options;
  const request = { file, from: [from].flat(), count, writer, reuse, apiKey, models: [model ?? []].flat() };
  const plan = await engineFor(options).planGeneration(request);
  return plan.generate({ signal, onProgress }).finally(plan.close);
}

export interface OptimizeOptions
  extends Omit<
    Options,
    "model" | "template" | "cases" | "limit" | "repeat" | "resume" | "replay" | "batch" | "onResult"
  > {
  model?: Answerer;
  /** The prompt's file, where there are several or the app reads it. */
  prompt?: string;
  /** The rater, when absent. */
  writer?: string;
  maxCalls?: number;
  resume?: boolean;
  onProgress?(progress: string): void;
}

/** Looks for a better prompt for a test file, and tests it on held-out cases. It changes no file of yours. */
export async function optimize(file: string, options: OptimizeOptions = {}): Promise<Optimization> {
  const { model, prompt, writer, maxCalls, resume, reuse, tags, apiKey, signal, onProgress } = options;
  const params = { headers: options.headers, extra_body: options.extraBody };
  const store = Boolean(options.resultsDir || resume || reuse);
  const request = { file, models: [model ?? []].flat(), params, prompt, writer, maxCalls, resume, reuse, tags, apiKey };
  const plan = await engineFor(options).planOptimization({ ...request, store });
  const { edit: _, ...result } = await plan.optimize({ signal, onProgress }).finally(plan.close);
  return result;
}

/** Writes a test file from a varied, masked sample of a log. It calls no model, and replaces no file. */
export function importLog(
  log: string,
  options: ImportOptions & Pick<Options, "root" | "signal"> = {},
): Promise<Imported> {
  return engineFor({ root: options.root }).importLog(log, options);
}
