import { existsSync } from "node:fs";
import { resolve } from "node:path";
import { UsageError } from "../core/errors.js";
import { collect, isMeasurement, type Run, type RunHeader } from "../core/run.js";
import { isTestFile } from "../formats/test-file-names.js";
import { listRuns } from "../store/run-headers.js";
import { storedRun } from "../store/stored-run.js";
import { currentCases } from "./current-cases.js";
import { loadRuns, onlyRun } from "./load-runs.js";
import { relativeName, type Workspace } from "./workspace.js";

/** Chooses among the runs of a matrix. */
export interface RunChoice {
  model?: string;
  template?: string;
}

/** The run that a command line names: by a file that holds it, or by a test file, which means its latest run. */
export async function findRun(workspace: Workspace, name: string, choice: RunChoice = {}): Promise<Run> {
  const { resultsDir, root, files } = workspace;
  const path = resolve(root, name);
  const chosen = <Header extends RunHeader>(runs: Header[]) => {
    const { model, template } = choice;
    const left = runs.filter(
      (run) => run.model === (model ?? run.model) && run.template === (template ?? run.template),
    );
    if (left.length > 0 || runs.length === 0) return left;
    const known = new Set(runs.map((run) => `${run.model} (${run.template})`));
    throw new UsageError(`${name} has no run of that model and template. It has: ${[...known].join(", ")}.`);
  };

  const mayHoldCases = /\.(jsonc?|ya?ml)$/i.test(path) && existsSync(path);
  if (!isTestFile(path) && !(mayHoldCases && isTestFile(path, files.read(path)))) {
    const runs = await loadRuns(path);
    return onlyRun(runs.length > 1 ? chosen(runs) : runs, name);
  }
  const run = await collect(storedRun(resultsDir, onlyRun(await latestRunsOf(workspace, name, chosen), name)));
  if ((await currentCases(workspace, [run]))?.hasChangedSince(run, run.results)) {
    throw new UsageError(
      `${name}, or a prompt or code that it uses, has changed since its latest run. First: evallens run ${name}`,
    );
  }
  return run;
}

/** The latest run of a test file, with those of the other models and prompts that were run with it. */
export async function latestRunsOf(
  workspace: Workspace,
  name: string,
  chosen = (runs: RunHeader[]) => runs,
): Promise<RunHeader[]> {
  // An unreadable header may be the latest run's, and an older run must not be taken in its place.
  const stored = await listRuns(
    workspace.resultsDir,
    { kind: "file", name: relativeName(workspace, name) },
    (message) => {
      throw new UsageError(`${message} Delete that run, or name the run's own file.`);
    },
  );
  const runs = chosen(stored.filter(isMeasurement));
  if (runs.length === 0) throw new UsageError(`${name} has no stored run. First: evallens run ${name}`);
  return latestTogether(runs);
}

/** The newest run, and those of other models or prompts that were going on when it began. */
function latestTogether(newestFirst: RunHeader[]): RunHeader[] {
  const began = newestFirst[0]?.started_at ?? "";
  const together = new Map<string, RunHeader>();
  for (const run of newestFirst) {
    const key = JSON.stringify([run.model, run.template]);
    if ((run.finished_at ?? run.started_at) >= began && !together.has(key)) together.set(key, run);
  }
  return [...together.values()];
}
