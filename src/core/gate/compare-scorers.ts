import { reaches } from "../scorer.js";
import { casesToSettle, pairedDifference, pairedInterval, spanOf } from "../statistics/paired-difference.js";
import { meanOver } from "../summary.js";
import { isBeyondChance, weighTries } from "./chance.js";
import type { GateRule, ScorerChange } from "./gate-result.js";
import { gain, hasOtherJudge, type Pairing, scorersIn, type Use, usesOfScorers } from "./pairing.js";

export interface ScorerComparison {
  change: ScorerChange;
  /** Why it is `unsettled`. The last two are for want of cases. */
  doubt?: "other-judge" | "unanswered" | "changed-cases" | "unchecked" | "drop-unproven" | "drop-possible";
  /** It regressed by these cases, which failed every try, and not by its mean. */
  confirmed?: string[];
  casesNeeded?: number | null;
}

/** One for each scorer of the baseline. */
export function compareScorers(pairing: Pairing, options: GateRule): ScorerComparison[] {
  const uses = usesOfScorers(pairing);
  const gating = [...uses.values()].filter((all) => all.some((use) => use.counts)).length;
  // Bonferroni's correction, so that more scorers do not mean more false alarms.
  const rules = { ...options, gating, alpha: 0.05 / Math.max(1, gating) };
  const present = scorersIn(pairing.candidates);
  return [...uses].map(([scorer, all]) => {
    const counted = all.filter((use) => use.counts);
    if (counted.length === 0) return { change: { ...measure(scorer, all), status: "informational" } };
    const change = measure(scorer, counted);
    const tried = !pairing.partial || counted.some(({ pair }) => pair.after);
    if (!present.has(scorer) && tried && pairing.compared.length > 0) {
      const baseline = meanOver(counted, (use) => use.before);
      return { change: { scorer, baseline, candidate: null, drop: baseline, difference: null, status: "missing" } };
    }
    const { status, doubt, confirmed, casesNeeded } = decide(change, counted, rules);
    // Only some of the further cases would use this scorer.
    const inAll = casesNeeded && Math.ceil((casesNeeded * pairing.pairs.length) / counted.length);
    return { change: { ...change, status }, doubt, confirmed, casesNeeded: inAll };
  });
}

type Measured = Omit<ScorerChange, "status">;

function measure(scorer: string, uses: Use[]): Measured {
  const known = uses.filter((use) => use.after !== undefined);
  const baseline = meanOver(known.length > 0 ? known : uses, (use) => use.before);
  if (known.length === 0) return { scorer, baseline, candidate: null, drop: 0, difference: null };
  const candidate = meanOver(known, (use) => use.after ?? 0);
  const difference = pairedDifference(known.map(gain), spanOfUses(uses));
  return { scorer, baseline, candidate, drop: baseline - candidate, difference };
}

type Rules = GateRule & { alpha: number; gating: number };
type Decision = Pick<ScorerChange, "status"> & Omit<ScorerComparison, "change">;

function decide({ scorer, difference }: Measured, uses: Use[], rules: Rules): Decision {
  const { maxDrop, significant, alpha } = rules;
  const holds = (change: number) => reaches(change, -maxDrop);
  const unsettled = (doubt: Decision["doubt"]): Decision => ({ status: "unsettled", doubt });
  if (uses.some(({ pair }) => hasOtherJudge(pair, scorer))) return unsettled("other-judge");

  // A regression must stand even if every unanswered case is as it was.
  const staying = uses.filter((use) => use.after !== undefined || use.pair.fate === "unanswered");
  const dropped = difference !== null && !holds(meanOver(staying, gain));
  const tries = significant ? undefined : weighTries(scorer, staying, dropped);
  if (tries) {
    if (dropped && isBeyondChance(scorer, staying, rules.gating)) return { status: "regressed" };
    if (!holds(tries.change / staying.length)) return { status: "regressed", confirmed: tries.confirmed };
    if (!holds((tries.change - tries.unchecked) / staying.length)) return unsettled("unchecked");
  } else if (dropped && (!significant || difference.p < alpha)) return { status: "regressed" };

  // A pass must stand even if every case without evidence is lost.
  const worst = uses.map(worstGain);
  const luck = tries ? meanOver(uses, gain) - tries.change / uses.length : 0;
  if ((tries || !dropped) && !holds(meanOver(uses, worstGain) - luck)) {
    const ifAnswered = (use: Use) => (["edited", "removed"].includes(use.pair.fate) ? worstGain(use) : gain(use));
    return unsettled(holds(meanOver(uses, ifAnswered) - luck) ? "unanswered" : "changed-cases");
  }
  if (tries && dropped) return { status: "flaky" };
  const span = spanOfUses(uses);
  if (!significant || (!dropped && holds(pairedInterval(worst, span)[0]))) return { status: "held" };
  const casesNeeded = casesToSettle(dropped ? staying.map(gain) : worst, span, maxDrop, alpha);
  return { ...unsettled(dropped ? "drop-unproven" : "drop-possible"), casesNeeded };
}

function worstGain({ pair, before, after = 0 }: Use): number {
  if (pair.fate === "same") return Math.min(after, after * pair.after.answered) - before;
  return Math.min(0, after, before) - before;
}

function spanOfUses(uses: Use[]): number {
  return spanOf(uses.flatMap(({ before, after = 0 }) => [before, after]));
}
