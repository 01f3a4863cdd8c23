import { resolve } from "node:path";
import { breathe, outOfBreath } from "../core/breathe.js";
import { hashCase } from "../core/hash.js";
import type { Result } from "../core/result.js";
import type { RunHeader } from "../core/run.js";
import type { Workspace } from "./workspace.js";

/** A test file as it is now, to tell which stored results no longer speak for it. */
export interface CurrentCases {
  isStale(template: string, row: VersionedRow): boolean;
  /** A verdict on the run before an edit would be taken for a verdict on the edit. */
  hasChangedSince(run: RunHeader, rows: VersionedRow[]): boolean;
}

type VersionedRow = Pick<Result, "question_id" | "case_hash" | "prompt_hash">;

/** Nothing, for a benchmark or a suite that is no file. */
export async function currentCases(
  { root, files }: Workspace,
  suite: RunHeader["suite"],
): Promise<CurrentCases | undefined> {
  const path = resolve(root, suite.name);
  if (suite.kind !== "file" || !files.exists(path)) return undefined;
  const { streamSuiteFile } = await import("../formats/read-suite-file.js");
  const versions = new Map<string, Map<string, string>>();
  for (const { label, cases } of (await streamSuiteFile(path, files)).variants) {
    const byId = new Map<string, string>();
    for (const testCase of cases) {
      if (outOfBreath()) await breathe();
      const { case_hash, prompt_hash } = hashCase(testCase);
      byId.set(testCase.id, case_hash + prompt_hash);
    }
    versions.set(label, byId);
  }
  const isStale: CurrentCases["isStale"] = (template, row) =>
    versions.get(template)?.get(row.question_id) !== row.case_hash + row.prompt_hash;
  return {
    isStale,
    hasChangedSince: ({ scope, template, repeat, planned }, rows) =>
      (scope.kind === "full" && (versions.get(template)?.size ?? 0) * repeat !== planned) ||
      rows.some((row) => isStale(template, row)),
  };
}
