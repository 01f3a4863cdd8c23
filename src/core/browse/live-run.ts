import type { RunHeader } from "../run.js";

/** A run in progress. The counts cover the rows that this attempt has finished. */
export interface LiveRun extends Pick<RunHeader, "id" | "suite" | "model" | "scope" | "planned"> {
  /** Rows finished by an earlier attempt. */
  earlier: number;
  total: number;
  passed: number;
  errors: number;
}

export function liveRunOf({ id, suite, model, scope, planned, summary }: RunHeader): LiveRun {
  const { total, passed, errors } = summary;
  return { id, suite, model, scope, planned, earlier: 0, total, passed, errors };
}
