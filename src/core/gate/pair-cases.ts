import type { Run } from "../run.js";
import { type CaseOutcome, caseOutcomes } from "./case-outcomes.js";

export interface Pairing {
  /** Every case of the baseline. */
  pairs: Pair[];
  /** Those that the candidate answered. */
  compared: Compared[];
  added: CaseOutcome[];
  /** Every case of the candidate. */
  candidates: CaseOutcome[];
  /** The candidate did not try the whole of the baseline's selection, so an absent case was not removed. */
  partial: boolean;
}

export type Pair = Compared | { fate: "removed" | "unanswered"; before: CaseOutcome; after?: undefined };

export interface Compared {
  fate: "same" | "edited";
  before: CaseOutcome;
  after: CaseOutcome;
}

export function pairCases(baseline: Run, candidate: Run): Pairing {
  const befores = caseOutcomes(baseline.results);
  const afters = caseOutcomes(candidate.results);
  const partial = !isFinished(candidate) || selectsOtherCases(baseline, candidate);
  // Ids such as "1" recur in unrelated suites. A renamed suite still has a case that is the very same.
  const related =
    baseline.suite.name === candidate.suite.name ||
    [...befores.values()].some(({ id, hash }) => afters.get(id)?.hash === hash);
  const pairs = [...befores.values()].map((before): Pair => {
    const after = related ? afters.get(before.id) : undefined;
    if (!after) return { fate: partial ? "unanswered" : "removed", before };
    if (after.answered === 0) return { fate: "unanswered", before };
    return { fate: after.hash === before.hash ? "same" : "edited", before, after };
  });
  const candidates = [...afters.values()];
  const compared = pairs.filter((pair) => pair.after !== undefined);
  return { pairs, compared, candidates, added: candidates.filter(({ id }) => !related || !befores.has(id)), partial };
}

export function isFinished({ state, planned, results }: Run): boolean {
  return state === "complete" && results.length >= planned;
}

/** An edited case may have been made easier, so its gain offsets nothing. */
export function credited({ fate }: Compared, before: number, after: number): number {
  return fate === "edited" ? Math.min(before, after) : after;
}

function selectsOtherCases(baseline: Run, candidate: Run): boolean {
  const selection = ({ scope: { kind, subjects = [], tags = [], limit, shard } }: Run) =>
    JSON.stringify([kind, subjects.toSorted(), tags.toSorted(), limit, shard?.index, shard?.count]);
  const { kind, subjects } = candidate.scope;
  if (kind === "full" && !subjects?.length) return false;
  return kind === "cases" || selection(baseline) !== selection(candidate);
}
