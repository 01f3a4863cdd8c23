import { statSync } from "node:fs";
import { resolve } from "node:path";
import { UsageError } from "../core/errors.js";
import type { StreamedRun } from "../core/run.js";
import { HEADER_ENDING } from "../store/names.js";
import { baseOf, openRunAt } from "../store/stored-run.js";
import type { Workspace } from "./workspace.js";

/** The stored runs that these name, once each: any of a run's three files, or a folder of runs. */
export async function openRuns({ root, files }: Workspace, names: string[]): Promise<StreamedRun[]> {
  const paths = names.flatMap((name) => {
    const path = resolve(root, name);
    if (!statSync(path, { throwIfNoEntry: false })?.isDirectory()) return path;
    const inside = files.glob(`**/*${HEADER_ENDING}`, path);
    if (inside.length === 0) throw new UsageError(`${path} holds no runs.`);
    return inside;
  });
  return Promise.all([...new Set(paths.map(baseOf))].map((base) => openRunAt(base + HEADER_ENDING)));
}
