import type { RunHeader } from "./run.js";
import { sumTotals } from "./summary.js";

/** What several runs come to. */
export interface Overview {
  /** `none` is no verdict: cases errored or a run was cut short. A benchmark's wrong answers are its score. */
  verdict: "passed" | "failed" | "none";
  total: number;
  passed: number;
  failed: number;
  errors: number;
  /** Cases that a run which was cut short never reached. */
  not_run: number;
  pass_rate: number | null;
}

export function overviewOf(runs: RunHeader[]): Overview {
  const { total, passed, failed, errors } = sumTotals(runs.map(({ summary }) => summary));
  const unfinished = runs.filter(({ state }) => state !== "complete");
  const not_run = unfinished.reduce((sum, { planned, summary }) => sum + Math.max(0, planned - summary.total), 0);
  const broken = runs.some(({ suite, summary }) => suite.kind === "file" && summary.failed > 0);
  const verdict = broken ? "failed" : errors > 0 || unfinished.length > 0 ? "none" : "passed";
  return { verdict, total, passed, failed, errors, not_run, pass_rate: total > 0 ? passed / total : null };
}
