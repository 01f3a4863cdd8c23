import { randomUUID } from "node:crypto";
import { existsSync } from "node:fs";
import { UsageError } from "../../core/errors.js";
import { type RunHeader, type StreamedRun, streamed } from "../../core/run.js";
import type { History } from "../../report/viewer-messages.js";
import { baselinePath, loadRun, saveBaseline } from "../baseline.js";
import { fileCache } from "../file-cache.js";
import { relativeName, type Workspace } from "../workspace.js";

/** The baseline that a stored run is compared with. Only a run's own header may name the file, never the page. */
export async function baselineRun(workspace: Workspace, { suite }: RunHeader): Promise<StreamedRun> {
  const path = baselinePath(workspace, suite);
  if (!existsSync(path)) throw new UsageError(`${suite.name} has no baseline file. Choose a run, and Set as Baseline.`);
  // Each reading of the file gets an id, by which an open comparison can tell that it has changed.
  return baselines(path, "", async () => streamed({ ...(await loadRun(path)), id: randomUUID() }));
}

/** What the page is told of the baseline of the suite that these runs are of. */
export async function describeBaseline(workspace: Workspace, [run]: RunHeader[]): Promise<History["baseline"]> {
  const path = run && baselinePath(workspace, run.suite);
  return path && existsSync(path) ? relativeName(workspace, path) : null;
}

/** Resolves to the file's path from the workspace root. */
export async function setBaseline(workspace: Workspace, run: StreamedRun): Promise<string> {
  return relativeName(workspace, await saveBaseline(workspace, run));
}

const baselines = fileCache<StreamedRun>();
