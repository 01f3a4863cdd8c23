import { UsageError } from "../errors.js";
import { groupBy } from "../group-by.js";
import type { Run } from "../run.js";
import { reaches } from "../scorer.js";
import { pairedDifference, spanOf } from "../statistics/paired-difference.js";
import { meanOver } from "../summary.js";
import { fallInPassRate, isNewlyFailing, mayBeLuck } from "./chance.js";
import { findCollapses } from "./collapses.js";
import { compareScorers, type ScorerComparison } from "./compare-scorers.js";
import { type CaseChange, DEFAULT_MAX_DROP, type GateOptions, type GateResult, type TagChange } from "./gate-result.js";
import { checkLimits } from "./limits.js";
import {
  type CaseMean,
  type Compared,
  creditedScore,
  type Pair,
  type Pairing,
  pairCases,
  recheckOf,
  triesOf,
} from "./pairing.js";
import { baselineFaults, changedMeaning, doubtsAbout, failuresOf, notesOn } from "./reasons.js";

/** Says whether the candidate may replace the baseline, and what changed. */
export function gate(baseline: Run, candidate: Run, given: GateOptions = {}): GateResult {
  const { maxDrop = DEFAULT_MAX_DROP, significant = false, minPass, maxCostRise, maxLatencyRise } = given;
  const rule = { maxDrop, significant, minPass, maxCostRise, maxLatencyRise };
  if (!Number.isFinite(maxDrop) || maxDrop < 0) {
    throw new UsageError(`The maximum drop must be a number of 0 or more, such as 0.02; it is ${maxDrop}.`);
  }
  for (const [name, limit = 0] of Object.entries({ minPass, maxCostRise, maxLatencyRise })) {
    if (Number.isFinite(limit) && limit >= 0 && (name !== "minPass" || limit <= 1)) continue;
    throw new UsageError(`${name} must be a share, such as 0.25 for 25%; it is ${limit}.`);
  }
  if (![baseline, candidate].every((run) => Array.isArray(run?.results))) {
    throw new UsageError("gate() takes two runs. Was run() awaited?");
  }
  const paired = pairCases(baseline, candidate);
  const incomparable = changedMeaning(paired);
  // No figure is given for scores that mean different things.
  const pairing = incomparable.length > 0 ? { ...paired, pairs: [], compared: [] } : paired;
  const comparisons = compareScorers(pairing, rule);
  const changes = caseChanges(pairing);
  const scorers = comparisons.map(({ change }) => change);
  const collapsed = comparisons.some(({ doubt }) => doubt === "other-judge") ? [] : findCollapses(pairing, maxDrop);
  const { figures, ...limits } = checkLimits(pairing, candidate, rule);
  // Where every scorer held, they alone decide. The pass rate overrules only the luck that their drops are put down to.
  const dropped = scorers.some(({ status }) => status === "flaky" || status === "regressed");
  const fall = dropped && !significant ? fallInPassRate(pairing, maxDrop) : undefined;
  const findings = { baseline, candidate, pairing, comparisons, maxDrop, collapsed, fall, ...changes };

  const faults = [...baselineFaults(baseline), ...incomparable];
  const failures = [...failuresOf(findings), ...limits.failures];
  const doubts = incomparable.length > 0 ? [] : [...doubtsAbout(findings), ...limits.doubts];
  const failed = failures.length > 0 && faults.length === 0;
  const reasons = [...faults, ...failures, ...doubts];
  const verdict = failed ? "fail" : reasons.length > 0 ? "inconclusive" : "pass";

  const { compared } = pairing;
  return {
    ok: verdict === "pass",
    verdict,
    ...rule,
    reasons,
    notes: incomparable.length > 0 ? [] : [...limits.notes, ...notesOn(findings)],
    regressions: scorers.filter(({ status }) => status === "regressed" || status === "missing"),
    scorers,
    difference: pairedDifference(
      compared.map((pair) => creditedScore(pair) - pair.before.score),
      spanOf(compared.flatMap(({ before, after }) => [before.score, after.score])),
    ),
    casesNeeded: failed || faults.length > 0 || pairing.partial ? null : casesNeeded(comparisons),
    ...changes,
    collapsed,
    ...figures,
  };
}

/** One scorer that proves to have dropped settles the gate; a pass needs them all. */
function casesNeeded(comparisons: ScorerComparison[]): number | null {
  const needs = (kind: ScorerComparison["doubt"]) =>
    comparisons.filter(({ doubt }) => doubt === kind).map((one) => one.casesNeeded ?? Number.POSITIVE_INFINITY);
  const toFail = needs("drop-unproven");
  const needed = toFail.length > 0 ? Math.min(...toFail) : Math.max(...needs("drop-possible"));
  return Number.isFinite(needed) ? needed : null;
}

/** The gate's lists of cases. */
function caseChanges({ pairs, compared, added, candidates }: Pairing) {
  const withFate = (fate: Pair["fate"]) => pairs.filter((pair) => pair.fate === fate).map(({ before }) => before.id);
  const everyCase = [...candidates, ...compared.map(({ before }) => before)];
  const mixed = everyCase.filter(({ passRate }) => passRate > 0 && passRate < 1);
  // Taking the mark off a case in the same change that breaks it must not get it through.
  const mustPass = [
    ...compared.filter(({ before, after }) => after.mustPass || (before.mustPass && before.passRate === 1)),
    ...added.filter(({ mustPass, answered }) => mustPass && answered > 0).map((after) => ({ after })),
  ];
  return {
    broken: compared.filter(isBroken).map(toChange),
    fixed: compared
      .filter(({ fate, before, after }) => fate === "same" && after.passRate > before.passRate)
      .map(toChange),
    mustPassFailed: mustPass.filter(({ after }) => after.passRate < 1).map(toChange),
    added: added.map(({ id }) => id),
    removed: withFate("removed"),
    edited: withFate("edited"),
    unanswered: withFate("unanswered"),
    flaky: [...new Set([...compared.filter(hasRecovered).map(({ after }) => after), ...mixed].map(({ id }) => id))],
    worstTags: worstTags(compared),
  };
}

function isBroken(pair: Compared): boolean {
  return isNewlyFailing(pair) && !hasRecovered(pair);
}

function hasRecovered(pair: Compared): boolean {
  return isNewlyFailing(pair) && mayBeLuck(pair) && recheckOf(pair.after)?.outcome === "flaky";
}

function toChange({ before, after }: { before?: CaseMean; after: CaseMean }): CaseChange {
  const { id, name, passRate, reason } = after;
  const recheck = recheckOf(after);
  const asked = recheck && { tries: triesOf(after).length, confirmed: recheck.outcome === "broken" };
  return { id, name, baseline: before?.passRate ?? null, candidate: passRate, reason, ...asked };
}

function worstTags(compared: Compared[]): TagChange[] {
  const tagged = compared.flatMap((pair) => pair.after.tags.map((tag) => ({ tag, ...pair })));
  return groupBy(tagged, ({ tag }) => tag)
    .map((pairs) => {
      const baseline = meanOver(pairs, ({ before }) => before.score);
      const candidate = meanOver(pairs, creditedScore);
      const broken = pairs.filter(isBroken).length;
      return { tag: pairs[0].tag, cases: pairs.length, broken, baseline, candidate, drop: baseline - candidate };
    })
    .filter(({ baseline, candidate }) => !reaches(candidate, baseline))
    .sort((a, b) => b.drop - a.drop || b.cases - a.cases);
}
