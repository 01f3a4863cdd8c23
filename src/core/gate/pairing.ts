import { isWaiting, whyNotPassed } from "../browse/causes.js";
import { sameEntrant, type TargetName } from "../browse/columns.js";
import { titleOf } from "../case-title.js";
import { answeredTries, isTransportError, type Recheck, type Result, type Try } from "../result.js";
import { inCaseOrder, type Run } from "../run.js";
import { meanOver } from "../summary.js";
import { underIdsOf } from "../twins.js";

export interface Pairing {
  /** Every case of the baseline. */
  pairs: Pair[];
  /** Those that the candidate answered. */
  compared: Compared[];
  added: CaseMean[];
  /** Every case of the candidate. */
  candidates: CaseMean[];
  /** The candidate did not try the whole of the baseline's selection, so an absent case was not removed. */
  partial: boolean;
}

export type Pair = Compared | { fate: "removed" | "unanswered"; before: CaseMean; after?: undefined };

export interface Compared {
  fate: "same" | "edited";
  before: CaseMean;
  after: CaseMean;
}

export function pairCases(baseline: Run, candidate: Run): Pairing {
  const befores = caseMeans(underIdsOf(baseline.results, candidate.results));
  const afters = caseMeans(candidate.results);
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
function credited({ fate }: Compared, before: number, after: number): number {
  return fate === "edited" ? Math.min(before, after) : after;
}

export const creditedScore = (pair: Compared) => credited(pair, pair.before.score, pair.after.score);

export const scorersIn = (cases: CaseMean[]) => new Set(cases.flatMap(({ scorers }) => [...scorers.keys()]));

/** By the name of each scorer of the baseline. */
export function usesOfScorers(pairing: Pairing): Map<string, Use[]> {
  const uses = new Map<string, Use[]>();
  for (const pair of pairing.pairs) {
    for (const [scorer, { value, counts }] of pair.before.scorers) {
      if (!uses.has(scorer)) uses.set(scorer, []);
      uses.get(scorer)?.push({ pair, counts, before: value, after: candidateValue(pair, scorer, value) });
    }
  }
  return uses;
}

/** One case's values for one scorer. `after` is absent when the candidate gives no evidence. */
export interface Use {
  pair: Pair;
  counts: boolean;
  before: number;
  after?: number;
}

function candidateValue(pair: Pair, scorer: string, before: number): number | undefined {
  if (!pair.after) return undefined;
  const after = pair.after.scorers.get(scorer);
  // Taking a check off one case is like removing the case; a crash may leave a row with no scores at all.
  if (!after && pair.fate === "edited" && pair.after.scorers.size > 0) return undefined;
  return credited(pair, before, after?.value ?? 0);
}

export function gain({ before, after = before }: Use): number {
  return after - before;
}

export function hasOtherJudge({ fate, before, after }: Pair, scorer: string): boolean {
  const [was, is] = [before, after].map((side) => side?.scorers.get(scorer)?.judged);
  return fate === "same" && was !== undefined && is !== undefined && was !== is;
}

function selectsOtherCases(baseline: Run, candidate: Run): boolean {
  const selection = ({ scope: { kind, subjects = [], tags = [], limit, shard } }: Run) =>
    JSON.stringify([kind, subjects.toSorted(), tags.toSorted(), limit, shard?.index, shard?.count]);
  const { kind, subjects } = candidate.scope;
  if (kind === "full" && !subjects?.length) return false;
  return kind === "cases" || selection(baseline) !== selection(candidate);
}

/**
 * The baseline of the candidate's own model and prompt. Without one the user has switched, and it is the one baseline
 * that the candidate can have replaced: not that of a model which was run `beside` it, and never a guess among several.
 */
export function baselineFor<Baseline extends TargetName>(
  candidate: TargetName,
  baselines: Baseline[],
  beside: TargetName[] = [],
): Baseline | undefined {
  const own = baselines.find((baseline) => sameEntrant(baseline, candidate));
  if (own) return own;
  const spare = baselines.filter((baseline) => !beside.some((run) => sameEntrant(run, baseline)));
  const nearest = [
    spare.filter(({ model }) => model === candidate.model),
    spare.filter(({ template }) => template === candidate.template),
    spare,
  ].find((alike) => alike.length > 0);
  return nearest?.length === 1 ? nearest[0] : undefined;
}

/** A baseline keeps no settings, so only its model and its prompt can tell it from another. */
export function baselineLabel({ model, template }: TargetName, among: TargetName[]): string {
  return among.some((other) => other.template !== template) ? `${model} · ${template}` : model;
}

/** A case's repeats, averaged: they are not independent, so every comparison takes one value per case. */
export interface CaseMean {
  id: string;
  name: string;
  hash: string;
  tags: string[];
  mustPass: boolean;
  /** The share of repeats with no transport error. The other figures are over those alone. */
  answered: number;
  score: number;
  passRate: number;
  /** A scorer `counts` unless its weight is 0. */
  scorers: Map<string, { value: number; counts: boolean; judged?: string }>;
  reason?: string;
  /** The repeats that were answered. */
  rows: Result[];
}

export function recheckOf({ rows }: CaseMean): Recheck | undefined {
  return rows.find(({ recheck }) => recheck)?.recheck;
}

export function triesOf(side: CaseMean): Try[] {
  return answeredTries(recheckOf(side));
}

/** By id, in the order of the suite. */
function caseMeans(results: Result[]): Map<string, CaseMean> {
  const groups = new Map<string, Map<number, Result>>();
  for (const row of results.toSorted(inCaseOrder)) {
    groups.set(row.question_id, (groups.get(row.question_id) ?? new Map()).set(row.repeat, row));
  }
  return new Map([...groups].map(([id, repeats]) => [id, meanOfRepeats([...repeats.values()])]));
}

function meanOfRepeats(rows: Result[]): CaseMean {
  const { question_id: id, case_hash: hash, tags = [], subject, must_pass } = rows[0] as Result;
  const answered = rows.filter((row) => !isTransportError(row.error) && !isWaiting(row));
  const mean = (value: (row: Result) => number) => (answered.length > 0 ? meanOver(answered, value) : 0);
  const scorers: CaseMean["scorers"] = new Map();
  for (const [scorer, { weight, judged }] of rows.flatMap((row) => Object.entries(row.scores))) {
    const held = scorers.get(scorer) ?? { value: mean((row) => row.scores[scorer]?.value ?? 0), counts: weight !== 0 };
    held.judged ??= judged;
    scorers.set(scorer, held);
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
    rows: answered,
  };
}
