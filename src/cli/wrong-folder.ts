import { existsSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { UsageError } from "../core/errors.js";
import { folderOf } from "../store/names.js";
import type { RunRequest } from "../workspace/run-request.js";
import { relativeName, type Workspace } from "../workspace/workspace.js";

/** Refuses to look for stored replies in the wrong place, and so buy them again, when they are in a folder above. */
export function refuseWrongFolder(
  { root: here, settings }: Workspace,
  { files = [], reuse, replay, resume }: RunRequest,
): void {
  for (const file of reuse || replay || resume ? files.filter((name) => typeof name === "string") : []) {
    const path = resolve(here, file);
    const keepsRuns = (root: string) =>
      existsSync(
        join(resolve(root, settings.resultsDir), folderOf({ kind: "file", name: relativeName({ root }, path) })),
      );
    if (keepsRuns(here)) continue;
    for (let root = here; root !== dirname(root); ) {
      root = dirname(root);
      if (keepsRuns(root)) throw new UsageError(`The runs of ${file} are kept in ${root}. Run evallens from there.`);
    }
  }
}
