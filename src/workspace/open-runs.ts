import { statSync } from "node:fs";
import { resolve } from "node:path";
import { UsageError } from "../core/errors.js";
import type { RunHeader, StreamedRun } from "../core/run.js";
import { HEADER_ENDING, pathsOf } from "../store/names.js";
import { baseOf, openRunAt, storedRun } from "../store/stored-run.js";
import { holdsCases, latestRunsOf } from "./find-run.js";
import type { Workspace } from "./workspace.js";

/** The stored runs that these name, once each: any of a run's three files, a test file, or a folder, for the `wanted` runs in it. */
export async function openRuns(
  workspace: Workspace,
  names: string[],
  wanted: (header: RunHeader) => boolean = () => true,
): Promise<StreamedRun[]> {
  const { root, files, resultsDir } = workspace;
  const runs = new Map<string, StreamedRun>();
  for (const path of names.map((name) => resolve(root, name))) {
    if (holdsCases(workspace, path)) {
      for (const header of (await latestRunsOf(workspace, path)).runs)
        runs.set(pathsOf(resultsDir, header.id).base, storedRun(resultsDir, header));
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
  return [...runs.values()];
}
