import { resolve } from "node:path";
import { breathe, outOfBreath } from "../core/breathe.js";
import { hashCase } from "../core/hash.js";
import type { RunHeader } from "../core/run.js";
import type { CaseHashes } from "../core/suite.js";
import { parseTargetName } from "../core/target-name.js";
import type { TargetSpec } from "../core/target-spec.js";
import { currentSystems } from "./current-systems.js";
import { hashSettings, isStaleRow, type TargetVersion, type VersionedRow } from "./stale-row.js";
import type { Workspace } from "./workspace.js";

/** A test file and the user's code as they are now, to tell which stored results no longer speak for them. */
export interface CurrentCases {
  isStale(run: RunHeader, row: VersionedRow): boolean;
  /** A verdict on the run before an edit would be taken for a verdict on the edit. */
  hasChangedSince(run: RunHeader, rows: VersionedRow[]): boolean;
}

/** For these runs of one suite. Nothing, for a benchmark or a suite that is no file. */
export async function currentCases(workspace: Workspace, runs: RunHeader[]): Promise<CurrentCases | undefined> {
  const { root, files } = workspace;
  const suite = runs[0]?.suite;
  if (suite?.kind !== "file" || !files.exists(resolve(root, suite.name))) return undefined;
  const { streamSuiteFile } = await import("../formats/read-suite-file.js");
  const { variants, settings } = await streamSuiteFile(resolve(root, suite.name), files);
  const versions = new Map<string, Map<string, CaseHashes>>();
  for (const { label, cases } of variants) {
    const byId = new Map<string, CaseHashes>();
    for (const testCase of cases) {
      if (outOfBreath()) await breathe();
      byId.set(testCase.id, hashCase(testCase));
    }
    versions.set(label, byId);
  }
  const targets = new Map<string, TargetVersion>();
  for (const model of new Set(runs.map(({ model }) => model))) {
    const code = await versionsOfCode(workspace, model, settings.targets);
    targets.set(model, { settings: hashSettings(settings, model), code });
  }

  const isStale: CurrentCases["isStale"] = ({ template, model }, row) =>
    isStaleRow(row, versions.get(template)?.get(row.question_id), targets.get(model));
  return {
    isStale,
    hasChangedSince: (run, rows) =>
      (run.scope.kind === "full" && (versions.get(run.template)?.size ?? 0) * run.repeat !== run.planned) ||
      rows.some((row) => isStale(run, row)),
  };
}

/**
 * The file and a flag can give one name to a function with and without `depends_on`, so either may have run. An
 * endpoint is left out: its version depends on variables that a later step of a CI job need not have.
 */
async function versionsOfCode(workspace: Workspace, name: string, own: TargetSpec[] = []): Promise<string[]> {
  const specs = [...own.filter((spec) => spec.name === name), parseTargetName(name, workspace.root)];
  const hashes: string[] = [];
  for (const spec of specs.filter(({ kind }) => kind !== "http")) {
    const [system] = (await currentSystems(workspace, [spec])).values();
    if (system?.files.length) hashes.push(system.hash);
  }
  return hashes;
}
