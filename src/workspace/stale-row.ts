import { hashOf } from "../core/hash.js";
import { mergeParams } from "../core/merge-params.js";
import type { Result } from "../core/result.js";
import type { CaseHashes } from "../core/suite.js";
import type { ModelSpec } from "../core/target-spec.js";
import type { FileSettings } from "../formats/suite-file.js";

/** Whether a stored row no longer speaks for its case, which is absent once it is removed, or for what answered it. */
export function isStaleRow(row: VersionedRow, testCase: CaseHashes | undefined, target?: TargetVersion): boolean {
  if (testCase?.case_hash !== row.case_hash || testCase.prompt_hash !== row.prompt_hash) return true;
  if (!target) return false;
  if (row.settings_hash && row.settings_hash !== target.settings) return true;
  return row.system_hash !== undefined && target.code.length > 0 && !target.code.includes(row.system_hash);
}

export type VersionedRow = Pick<Result, "question_id" | "case_hash" | "prompt_hash" | "settings_hash" | "system_hash">;

export interface TargetVersion {
  settings: string;
  /** The hashes that the user's own system could have now; none where that is not known. */
  code: string[];
}

/** What a test file says of how a model is asked and judged. Flags and the environment are no part of the file. */
export function hashSettings({ params, targets, rater, embeddingModel }: FileSettings, name: string): string {
  const spec = targets?.find((target) => target.name === name);
  const { model = name, params: own }: Partial<ModelSpec> = spec?.kind === "model" ? spec : {};
  return hashOf([model, mergeParams(params, own), rater, embeddingModel]);
}
