import { type Agreement, agreementOf, type Label } from "../review.js";
import { isAboveZero } from "../statistics/weighted-share.js";
import { clip, formatCostPerThousand, formatPercent, plural } from "../wording.js";

export interface RaterRanking {
  /** Labels whose replies are stored, and those whose replies are not, which nobody can be asked about. */
  labels: number;
  without_reply: number;
  /** By agreement. Those that lack verdicts come last. */
  raters: RankedRater[];
}

/** One rater with one wording of the rubrics. */
export interface RankedRater {
  rater: string;
  /** Absent for the test file's own. `text` is absent where only a hash of it was stored, or several rubrics differ. */
  wording?: { text?: string; replaces?: string };
  agreement: Agreement;
  /** Replies on which it gave no usable verdict. They count against its agreement. */
  no_verdict: number;
  cost_per_verdict_usd: number | null;
  /** `tied` cannot be told from the best by these labels. `incomplete` was not asked about enough of them to be ranked. */
  standing: "best" | "tied" | "worse" | "incomplete";
  /** It is the cheapest of the best and those tied with it. */
  recommended: boolean;
  /** The next run would judge with it. */
  in_use?: boolean;
}

export interface Candidate extends Pick<RankedRater, "rater" | "wording"> {
  verdicts: Map<Label, { passed: boolean | null; cost: number | null }>;
}

export function rankRaters(candidates: Candidate[], labels: number, weightOf: (label: Label) => number): RankedRater[] {
  const measured = candidates.map(({ rater, wording, verdicts }) => {
    const given = [...verdicts];
    const pairs = given.map(([label, { passed }]) => {
      return { judge: passed ?? !label.should_pass, label: label.should_pass, weight: weightOf(label) };
    });
    const costs = given.flatMap(([, { cost }]) => cost ?? []);
    const { passes, falsePasses, fails, falseFails } = agreementOf(
      pairs.filter((_, at) => given[at]?.[1].passed !== null),
    );
    const ranked: RankedRater = {
      rater,
      wording,
      agreement: { ...agreementOf(pairs), passes, falsePasses, fails, falseFails },
      no_verdict: given.length - passes - fails,
      cost_per_verdict_usd: costs.length > 0 ? costs.reduce((sum, cost) => sum + cost) / costs.length : null,
      standing: given.length < 0.9 * labels ? "incomplete" : "worse",
      recommended: false,
    };
    return { ranked, verdicts };
  });
  const price = ({ cost_per_verdict_usd }: RankedRater) => cost_per_verdict_usd ?? Number.MAX_VALUE;
  const merit = ({ standing, agreement }: RankedRater) => (agreement.rate ?? 0) - Number(standing === "incomplete") * 2;
  measured.sort(({ ranked: a }, { ranked: b }) => merit(b) - merit(a) || price(a) - price(b));

  const complete = measured.filter(({ ranked }) => ranked.standing !== "incomplete");
  const [best] = complete;
  for (const { ranked, verdicts } of complete) {
    const behind = [...verdicts].flatMap(([label, { passed }]) => {
      const other = best?.verdicts.get(label);
      const by = Number(other?.passed === label.should_pass) - Number(passed === label.should_pass);
      return other ? { by, weight: weightOf(label) } : [];
    });
    ranked.standing = ranked === best?.ranked ? "best" : isAboveZero(behind) ? "worse" : "tied";
  }
  const raters = measured.map(({ ranked }) => ranked);
  const good = raters.filter(({ standing }) => standing === "best" || standing === "tied");
  const [cheapest] = good.sort((a, b) => price(a) - price(b));
  if (cheapest && complete.length > 1) cheapest.recommended = true;
  return raters;
}

/** What to make of the ranking, in sentences. */
export function describeRanking({ labels, without_reply, raters }: RaterRanking): string[] {
  const [best] = raters;
  const pick = raters.find(({ recommended }) => recommended);
  const tied = raters.filter(({ standing }) => standing === "tied");
  const lines: string[] = [];
  if (best && pick) {
    const others = tied.map(nameOf).join(" or ");
    lines.push(
      tied.length === 0
        ? `${nameOf(best)} agrees best, by more than chance would explain.`
        : `${plural(labels, "label")} cannot tell ${nameOf(best)} from ${others}. More labels may.`,
    );
    const unpriced = [best, ...tied].filter((one) => one.cost_per_verdict_usd === null).map(nameOf);
    if (tied.length > 0 && pick.cost_per_verdict_usd !== null) {
      const [low] = pick.agreement.interval;
      lines.push(`Of these, ${nameOf(pick)} costs least. Its agreement could be as low as ${formatPercent(low)}.`);
    }
    if (tied.length > 0 && unpriced.length > 0) lines.push(`No price is known for ${unpriced.join(", ")}.`);
  }
  if (without_reply > 0) {
    const left = plural(without_reply, "label is", "labels are");
    lines.push(`${left} left out, since the reply is in no stored run, or the rubric is gone or judges a single turn.`);
  }
  return lines;
}

const nameOf = (one: RankedRater) => (one.wording ? `${one.rater} with ${describeWording(one)}` : one.rater);

export function describeWording({ wording }: RankedRater): string {
  if (!wording) return "as it is now";
  return wording.text ? `“${clip(wording.text.replace(/\s+/g, " "), 60)}”` : "another wording";
}

export const STANDINGS = { best: "best", tied: "tied with the best", worse: "worse", incomplete: "lacks verdicts" };

export const describeCost = ({ cost_per_verdict_usd: usd }: RankedRater) => formatCostPerThousand(usd);
