import type { Run } from "../run.js";
import { reaches } from "../scorer.js";
import { meanOver } from "../summary.js";
import { formatDuration, formatPercent, formatReplyCost, plural } from "../wording.js";
import type { GateOptions, GateResult, Rise } from "./gate-result.js";
import type { CaseMean, Pairing } from "./pairing.js";

/** The floor on the pass rate, and the limits on a rise in cost and latency. */
export function checkLimits({ compared, candidates }: Pairing, candidate: Run, rule: GateOptions) {
  const answered = candidates.filter((one) => one.answered > 0);
  const passRate = answered.length > 0 ? meanOver(answered, (one) => one.passRate) : null;
  const figures: Pick<GateResult, "passRate" | "cost" | "latency"> = { passRate, cost: null, latency: null };
  const failures: string[] = [];
  const doubts: string[] = [];
  const notes: string[] = [];

  const { minPass = 0 } = rule;
  const cases = Math.max(candidates.length, candidate.planned / candidate.repeat || 0);
  const passes = answered.length * (passRate ?? 0);
  const floor = formatPercent(minPass);
  if (cases > 0 && !reaches((passes + cases - answered.length) / cases, minPass)) {
    failures.push(`The pass rate is ${formatPercent(passRate)}; the floor is ${floor}.`);
  } else if (cases > 0 && !reaches(passes / cases, minPass)) {
    doubts.push(`The cases that were not answered could take the pass rate below its floor of ${floor}.`);
  }

  for (const { name, field, option, format, noise, large } of USAGE) {
    // A crash has neither figure, and its case is already counted as lost.
    const replies = ({ rows }: CaseMean) => rows.filter((row) => !row.error || row[field] != null);
    const meanOf = (side: CaseMean) => meanOver(replies(side), (row) => row[field] ?? Number.NaN);
    const pairs = compared
      .filter(({ before, after }) => replies(before).length > 0 && replies(after).length > 0)
      .map(({ before, after }) => ({ was: meanOf(before), is: meanOf(after) }));
    const known = pairs.filter(({ was, is }) => Number.isFinite(was + is));
    const unknown = pairs.length - known.length;
    const [was, is] = [meanOver(known, (pair) => pair.was), meanOver(known, (pair) => pair.is)];
    const rise: Rise = { baseline: was, candidate: is, rise: was > 0 ? is / was - 1 : is > 0 ? null : 0, unknown };
    if (known.length > 0) figures[name] = rise;

    const limit = rule[option];
    const exceeds = (share: number) => is - was > noise && is > was * (1 + share) * (1 + ROUNDING);
    const rose = () => `The ${name} of a reply rose ${describeRise(rise, format)}`;
    if (limit !== undefined && exceeds(limit)) failures.push(`${rose()}; the limit is ${formatPercent(limit)}.`);
    else if (exceeds(LARGE_RISE) && is - was > large) notes.push(`${rose()}.`);
    if (limit === undefined || compared.length === 0 || (unknown === 0 && known.length > 0)) continue;
    const old = pairs.some((pair) => Number.isNaN(pair.was) && !Number.isNaN(pair.is));
    const advice = old ? " The baseline lacks it: save it again." : name === "cost" ? " Set the model's price." : "";
    const where = known.length > 0 ? ` for ${plural(unknown, "case")}` : "";
    doubts.push(`The ${name} is unknown${where}, so its limit cannot be checked.${advice}`);
  }
  return { figures, failures, doubts, notes };
}

/**
 * A stored reply keeps the cost and latency of the call that got it, so reuse changes neither. A difference within
 * `noise` is no rise, and one within `large` is not worth a note.
 */
export const USAGE = [
  { name: "cost", field: "cost_usd", option: "maxCostRise", format: formatReplyCost, noise: 0, large: 0 },
  { name: "latency", field: "latency_ms", option: "maxLatencyRise", format: formatDuration, noise: 20, large: 100 },
] as const;

const LARGE_RISE = 0.25;
/** A baseline keeps six digits. */
const ROUNDING = 1e-5;

function describeRise({ baseline, candidate, rise }: Rise, format: (value: number) => string): string {
  const by = rise === null ? "" : rise >= 2 ? `${(rise + 1).toFixed(1)}-fold, ` : `by ${formatPercent(rise)}, `;
  return `${by}from ${format(baseline)} to ${format(candidate)}`;
}
