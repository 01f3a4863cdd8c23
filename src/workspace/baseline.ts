import { existsSync } from "node:fs";
import { mkdir } from "node:fs/promises";
import { dirname, resolve } from "node:path";
import writeFileAtomic from "write-file-atomic";
import { messageOf, UsageError } from "../core/errors.js";
import { baselineFaults } from "../core/gate/reasons.js";
import { collect, isMeasurement, type Run, type RunHeader, type StreamedRun } from "../core/run.js";
import { folderOf } from "../store/names.js";
import { baselineText, isBaselineText } from "./baseline-file.js";
import { loadRuns, onlyRun } from "./load-runs.js";
import type { Workspace } from "./workspace.js";

/** Beside the test file, under its whole name, since `a.eval.json` and `a.eval.yaml` are different suites. */
export function baselinePath({ root }: Pick<Workspace, "root">, suite: RunHeader["suite"]): string {
  return resolve(root, `${suite.kind === "file" ? suite.name : folderOf(suite)}.baseline.json`);
}

/** Resolves to the absolute path. Refuses a run that the gate could not use, which would replace a good baseline. */
export async function saveBaseline(workspace: Workspace, run: StreamedRun, path?: string): Promise<string> {
  const whole = await collect(run);
  if (!isMeasurement(whole) || whole.results.length === 0) {
    throw new UsageError("A baseline needs a run of the whole suite, not single cases or a race.");
  }
  const [fault] = baselineFaults(whole, "This run cannot be a baseline: it");
  if (fault) throw new UsageError(fault);

  const file = path === undefined ? baselinePath(workspace, whole.suite) : resolve(workspace.root, path);
  const replaced = existsSync(file) ? workspace.files.read(file) : "";
  if (replaced !== "" && !isBaselineText(replaced)) {
    throw new UsageError(`${file} is not a baseline, so it was left as it is. Choose another path.`);
  }
  try {
    await mkdir(dirname(file), { recursive: true });
    await writeFileAtomic(file, baselineText(whole));
  } catch (thrown) {
    throw new UsageError(`${file} cannot be written: ${messageOf(thrown)}`);
  }
  return file;
}

/** Opens a baseline, a JSON report of one run, a library run saved as JSON, or any file of a stored run. */
export async function loadRun(path: string): Promise<Run> {
  return onlyRun(await loadRuns(path), path);
}
