import { existsSync, mkdirSync, renameSync, rmSync } from "node:fs";
import { dirname, join } from "node:path";
import { patientlySync } from "../core/busy-files.js";
import { UsageError } from "../core/errors.js";
import { hashOf } from "../core/hash.js";
import type { Result } from "../core/result.js";
import type { RunHeader } from "../core/run.js";
import { folderOf } from "./names.js";
import { allRows } from "./read-rows.js";
import { openRowFile } from "./row-file.js";
import { lockRun } from "./run-lock.js";

export type TrialJournal = ReturnType<typeof trialJournal>;

/**
 * The rows that an optimisation or a generation has bought. They have no header and an ending of their own, so no view takes them for a
 * run. One that is unfinished is always continued, and one that finished only with `again`.
 */
export function trialJournal(
  resultsDir: string,
  suite: RunHeader["suite"],
  about: string[],
  again: boolean,
  work: keyof typeof BUSY = "optimize",
) {
  const base = join(resultsDir, folderOf(suite), `${work}-${hashOf(about, 8)}`);
  const [unfinished, finished] = [`${base}.unfinished.trials`, `${base}.trials`];
  const earlier = () => [unfinished, ...(again ? [finished] : [])].find((path) => existsSync(path));
  return {
    path: unfinished,
    /** There is one that finished, and it will not be continued. */
    wasDone: earlier() === undefined && existsSync(finished),
    async *rows() {
      const path = earlier();
      if (path) yield* allRows(path);
    },
    open() {
      mkdirSync(dirname(base), { recursive: true });
      const release = lockRun(base);
      if (!release) throw new UsageError(`${BUSY[work]} already, in another window or terminal.`);
      if (earlier() === finished) patientlySync(() => renameSync(finished, unfinished));
      const file = openRowFile(unfinished, "a+");
      return {
        append: (row: Result) => file.append(row),
        close(state: "finished" | "unfinished" | "useless"): void {
          if (file.close() === 0 || state === "useless") patientlySync(() => rmSync(unfinished, { force: true }));
          else if (state === "finished") patientlySync(() => renameSync(unfinished, finished));
          release();
        },
      };
    },
  };
}

const BUSY = { optimize: "This prompt is being improved", generate: "Cases are being written for this file" };
