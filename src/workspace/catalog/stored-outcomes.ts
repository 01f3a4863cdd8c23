import { statSync } from "node:fs";
import type { RunHeader } from "../../core/run.js";
import { latestRuns } from "../../store/latest-results.js";
import { pathsOf } from "../../store/names.js";
import { readRows } from "../../store/read-rows.js";
import { type Outcome, Outcomes, toOutcome } from "./outcomes.js";

/** The runs that were read last time, by the path of their rows. */
export type KnownRuns = Map<string, { version: string; rows: Outcome[] }>;

/** A suite's newest outcomes. Only runs that have changed are read again, and a damaged one hides no other. */
export async function storedOutcomes(
  resultsDir: string,
  suite: RunHeader["suite"],
  known: KnownRuns,
  onUnreadable: (thrown: unknown) => void,
): Promise<Outcomes> {
  const outcomes = new Outcomes();
  const superseded = new Set(known.keys());
  for (const header of (await latestRuns(resultsDir, suite).catch(onUnreadable)) ?? []) {
    const path = pathsOf(resultsDir, header.id).rows;
    superseded.delete(path);
    try {
      const { size, mtimeMs } = statSync(path);
      const version = `${size} ${mtimeMs}`;
      let run = known.get(path);
      if (run?.version !== version) {
        run = { version, rows: [] };
        for await (const row of readRows(resultsDir, header)) run.rows.push(toOutcome(header.id, row));
        known.set(path, run);
      }
      for (const row of run.rows) outcomes.add(row);
    } catch (thrown) {
      onUnreadable(thrown);
    }
  }
  for (const path of superseded) known.delete(path);
  return outcomes;
}
