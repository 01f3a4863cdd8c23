import { existsSync, statSync } from "node:fs";
import { resolve } from "node:path";
import { UsageError } from "../../core/errors.js";
import type { Run, RunHeader, StreamedRun } from "../../core/run.js";
import { isTestFile } from "../../formats/test-file-names.js";
import { folderOf, HEADER_ENDING, pathsOf } from "../../store/names.js";
import { recounted, storedRun } from "../../store/read-rows.js";
import { baseOf, openRunAt } from "../../store/run-headers.js";
import { benchmarkNamed, findBenchmarks } from "../benchmarks/find-benchmarks.js";
import { relativeName } from "../file-paths.js";
import { History, isScoredOutputs } from "../history/history.js";
import type { Workspace } from "../workspace.js";
import { loadRuns } from "./load-runs.js";

/** Chooses among the runs of a matrix. */
export interface RunChoice {
  model?: string;
  template?: string;
}

export interface FoundRuns {
  /** Those of a test file's latest command, or all that another file holds. */
  latest: Run[];
  /** The current runs of a test file's other models and prompts, where they are fresh. Newest first. */
  earlier: Run[];
  ofTestFile: boolean;
}

/** The runs that a command line names: by a file that holds them, or by a test file, which means its current runs. */
export async function findRuns(workspace: Workspace, name: string, choice: RunChoice = {}): Promise<FoundRuns> {
  const path = resolve(workspace.root, name);
  const chosen = <Header extends RunHeader>(runs: Header[]) => {
    const left = runs.filter((run) => isChosen(run, choice));
    if (left.length > 0 || runs.length === 0) return left;
    const known = new Set(runs.map((run) => `${run.model} (${run.template})`));
    throw new UsageError(`${name} has no run of that model and template. It has: ${[...known].join(", ")}.`);
  };

  if (!holdsCases(workspace, path)) {
    const runs = await loadRuns(path);
    if (runs.length === 0) throw new UsageError(`${name} holds no run.`);
    return { latest: runs.length > 1 ? chosen(runs) : runs, earlier: [], ofTestFile: false };
  }
  const { history, runs } = await latestRunsOf(workspace, name, chosen);
  const found: FoundRuns = { latest: [], earlier: [], ofTestFile: true };
  for (const header of chosen(history.currentRuns())) {
    const isLatest = runs.includes(header);
    if (!isLatest && isScoredOutputs(header)) continue;
    const run = await history.withLaterResults(header);
    const why = await history.whyStale(run);
    if (!why) found[isLatest ? "latest" : "earlier"].push(run);
    else if (isLatest) {
      throw new UsageError(
        `${name}, or a prompt or code that it uses, has changed since its latest run: ${why}. First: evallens run ${name}`,
      );
    }
  }
  return found;
}

/** Whether a path names a suite and not a run. A data file may have any name, so there its results tell. */
export function holdsCases(workspace: Workspace, path: string): boolean {
  const folder = folderOf({ kind: "file", name: relativeName(workspace, path) });
  if (isTestFile(path) || /\.([ct]sv|xlsx|parquet|ya?ml)$/i.test(path)) return true;
  if (existsSync(resolve(workspace.resultsDir, folder))) return true;
  return /\.jsonc?$/i.test(path) && existsSync(path) && isTestFile(path, workspace.files.read(path));
}

export function isChosen(run: RunHeader, { model = run.model, template = run.template }: RunChoice): boolean {
  return inOurSpelling(run.model) === inOurSpelling(model) && run.template === template;
}

/** A run of a promptfoo config has the name `openai:chat:gpt-x` for what is `openai/gpt-x` everywhere else. */
const inOurSpelling = (model: string) => model.replace(/^([\w-]{2,}):(chat:|messages:)?/, "$1/");

/** The latest run of a test file, with those of the other models and prompts that were run with it. */
export async function latestRunsOf(workspace: Workspace, name: string, chosen = (runs: RunHeader[]) => runs) {
  const history = await History.open(workspace, { kind: "file", name: relativeName(workspace, name) });
  // It may be the latest run, and an older one must not be taken in its place.
  const [unreadable] = history.unreadable;
  if (unreadable) throw new UsageError(`${unreadable} Delete that run, or name the run's own file.`);
  const runs = history.latestRuns(chosen(history.currentRuns()));
  if (runs.length === 0) throw new UsageError(`${name} has no stored run. First: evallens run ${name}`);
  return { history, runs };
}

export interface RunFilter {
  /** Which runs of a folder to take. */
  wanted?(header: RunHeader): boolean;
  /** Adds the current runs of this benchmark. */
  benchmark?: string;
  /** Only these models. Of a test file it takes their current runs, whether or not they were run together. */
  models?: string[];
}

/** The stored runs that these name, once each: any of a run's three files, a test file, or a folder. */
export async function openRuns(
  workspace: Workspace,
  names: string[],
  { wanted = () => true, benchmark, models }: RunFilter = {},
): Promise<FoundRun[]> {
  const { root, files, resultsDir } = workspace;
  const runs = new Map<string, StreamedRun>();
  const add = (headers: RunHeader[]) => {
    for (const header of headers) runs.set(pathsOf(resultsDir, header.id).base, storedRun(resultsDir, header));
  };
  if (benchmark !== undefined) {
    const name = benchmarkNamed(await findBenchmarks(workspace), benchmark)?.id ?? benchmark;
    add((await History.open(workspace, { kind: "benchmark", name })).currentRuns());
    if (runs.size === 0) throw new UsageError(`${name} has no stored run. First: evallens run --benchmark ${name}`);
  }
  for (const path of names.map((name) => resolve(root, name))) {
    if (holdsCases(workspace, path)) {
      const latest = await latestRunsOf(workspace, path);
      add(models ? latest.history.currentRuns() : latest.runs);
      continue;
    }
    if (!files.exists(path)) throw new UsageError(`${path} does not exist.`);
    const folder = statSync(path).isDirectory();
    let found = false;
    for (const file of folder ? files.glob(`**/*${HEADER_ENDING}`, path) : [path]) {
      const run = await openRunAt(file);
      if (folder && !wanted(run.header)) continue;
      runs.set(baseOf(file), run);
      found = true;
    }
    if (!found) throw new UsageError(`${path} holds no such runs.`);
  }
  const opened: FoundRun[] = [];
  const known = [...new Set([...runs.values()].map(({ header }) => header.model))];
  const absent = models?.find((model) => !known.includes(model));
  if (absent !== undefined)
    throw new UsageError(`There is no run of ${absent}. There are runs of: ${known.join(", ")}.`);
  for (const [base, run] of runs) {
    if (!models || models.includes(run.header.model)) opened.push({ ...(await withRepeatsCounted(run)), base });
  }
  return opened;
}

/** `base` is the path of its files without their endings, which may be outside the results folder. */
export type FoundRun = StreamedRun & { base: string };

/** A header of version 0.1 lacks the counts behind pass^k, which its rows have. */
async function withRepeatsCounted(run: StreamedRun): Promise<StreamedRun> {
  const { summary } = run.header;
  return summary.repeats || summary.total === summary.pass.n ? run : { ...run, header: await recounted(run) };
}
