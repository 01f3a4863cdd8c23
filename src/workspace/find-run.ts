import { existsSync } from "node:fs";
import { resolve } from "node:path";
import { UsageError } from "../core/errors.js";
import type { Run, RunHeader } from "../core/run.js";
import { isTestFile } from "../formats/test-file-names.js";
import { folderOf } from "../store/names.js";
import { History, isScoredOutputs } from "./history/history.js";
import { loadRuns } from "./load-runs.js";
import { relativeName, type Workspace } from "./workspace.js";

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
  return run.model === model && run.template === template;
}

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
