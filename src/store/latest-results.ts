import { type Result, resultKey } from "../core/result.js";
import type { RunHeader } from "../core/run.js";
import { readRows } from "./read-rows.js";
import { listRuns } from "./run-headers.js";

export interface LatestResult {
  runId: string;
  result: Result;
}

/** The newest row of each case and repeat, for each model and prompt variant, single-case runs included. */
export async function latestResults(resultsDir: string, suite: RunHeader["suite"]): Promise<LatestResult[]> {
  const latest = new Map<string, LatestResult>();
  const covered = new Set<string>();
  for (const header of await listRuns(resultsDir, suite)) {
    const entrant = JSON.stringify([header.model, header.template]);
    // Older runs can add nothing to a full one.
    if (covered.has(entrant)) continue;
    if (header.scope.kind === "full" && header.state === "complete") covered.add(entrant);
    for await (const result of readRows(resultsDir, header)) {
      const key = `${entrant}${resultKey(result)}`;
      if ((latest.get(key)?.result.timestamp ?? "") < result.timestamp) latest.set(key, { runId: header.id, result });
    }
  }
  return [...latest.values()];
}
