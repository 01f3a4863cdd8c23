import type { Result } from "../result.js";
import { isTransportError, titleOf } from "../result.js";
import { inCaseOrder } from "../run.js";

/** A case's repeats, averaged: they are not independent, so every comparison takes one value per case. */
export interface CaseOutcome {
  id: string;
  name: string;
  hash: string;
  tags: string[];
  mustPass: boolean;
  /** The share of repeats with no transport error. The other figures are over those alone. */
  answered: number;
  score: number;
  passRate: number;
  scorers: Map<string, ScorerOutcome>;
  reason?: string;
}

export interface ScorerOutcome {
  value: number;
  /** Its weight is not 0. */
  counts: boolean;
  judged?: string;
}

/** By id, in the order of the suite. */
export function caseOutcomes(results: Result[]): Map<string, CaseOutcome> {
  const groups = new Map<string, Map<number, Result>>();
  for (const row of results.toSorted(inCaseOrder)) {
    groups.set(row.question_id, (groups.get(row.question_id) ?? new Map()).set(row.repeat, row));
  }
  return new Map([...groups].map(([id, repeats]) => [id, outcomeOf([...repeats.values()])]));
}

/** The error, or each failed check with its reason. */
export function whyNotPassed({ error, scores }: Pick<Result, "error" | "scores">): string {
  if (error) return `${error.kind}: ${error.message}`;
  const failed = Object.entries(scores).filter(([, { passed, weight }]) => !passed && weight !== 0);
  const reasons = failed.map(([name, { reason, value }]) => `${name}: ${reason ?? `scored ${value}`}`);
  return reasons.join("; ") || "The score is below the case's threshold.";
}

function outcomeOf(rows: Result[]): CaseOutcome {
  const { question_id: id, case_hash: hash, tags = [], subject, must_pass } = rows[0] as Result;
  const answered = rows.filter((row) => !isTransportError(row.error));
  const mean = (value: (row: Result) => number) =>
    answered.reduce((sum, row) => sum + value(row), 0) / Math.max(1, answered.length);
  const scorers = new Map<string, ScorerOutcome>();
  for (const [scorer, { weight, judged }] of rows.flatMap((row) => Object.entries(row.scores))) {
    const outcome = scorers.get(scorer) ?? {
      value: mean((row) => row.scores[scorer]?.value ?? 0),
      counts: weight !== 0,
    };
    outcome.judged ??= judged;
    scorers.set(scorer, outcome);
  }
  const failed = answered.find((row) => row.status !== "passed");
  return {
    id,
    name: titleOf(rows[0] as Result),
    hash,
    tags: [...new Set(subject ? [subject, ...tags] : tags)],
    mustPass: must_pass === true,
    answered: answered.length / rows.length,
    score: mean((row) => row.score),
    passRate: mean((row) => Number(row.status === "passed")),
    scorers,
    reason: failed && whyNotPassed(failed),
  };
}
