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
  for (const header of await latestRuns(resultsDir, suite)) {
    for await (const result of readRows(resultsDir, header)) {
      const key = entrantOf(header) + resultKey(result);
      if ((latest.get(key)?.result.timestamp ?? "") < result.timestamp) latest.set(key, { runId: header.id, result });
    }
  }
  return [...latest.values()];
}

/** The runs that may hold a case's newest row, newest first. Older runs can add nothing to a full one. */
export async function latestRuns(resultsDir: string, suite: RunHeader["suite"]): Promise<RunHeader[]> {
  const covered = new Set<string>();
  return (await listRuns(resultsDir, suite)).filter((header) => {
    if (covered.has(entrantOf(header))) return false;
    if (header.scope.kind === "full" && header.state === "complete") covered.add(entrantOf(header));
    return true;
  });
}

const entrantOf = ({ model, template }: RunHeader) => JSON.stringify([model, template]);
