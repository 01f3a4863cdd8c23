import type { Stop } from "../run.js";
import type { Measured } from "../summary.js";
import { formatChange, formatCost, formatCount, formatPercent, formatScore, plural } from "../wording.js";
import type { RaceProgress } from "./referee.js";

export interface RaceStatus extends RaceProgress {
  names: [first: string, second: string];
  /** The cases that the race could draw on. */
  totalCases: number;
}

export interface RaceResult extends RaceStatus {
  winner: string | null;
  /**
   * Judges' calls are among them, and `judge` is their part of `made`. `saved` takes the cases that were not reached to
   * need as many calls as the others. `late` replies came in after the verdict; without one, they and `saved` are 0.
   */
  calls: { made: number; judge: number; reused: number; full: number; saved: number; late: number };
  /** What this race paid, judges included. */
  cost: Measured;
  /** Why it ended with no verdict while cases remained. */
  stop?: Stop;
}

/** The verdict, then its evidence and its price: a sentence each. */
export function describeRace(result: RaceResult): [verdict: string, ...details: string[]] {
  const { names, means, wins, errors, interval, cases, totalCases, skipped, calls, cost } = result;
  const details: string[] = [];
  if (means) {
    for (const side of [0, 1] as const) {
      const failures = errors[side] > 0 ? `, with ${plural(errors[side], "error")} scored 0` : "";
      details.push(`${names[side]}: ${formatScore(means[side])}, ahead on ${plural(wins[side], "case")}${failures}.`);
    }
    const range = interval.map(formatChange).join(" to ");
    const sample = `${formatCount(cases)} of ${plural(totalCases, "case")}`;
    details.push(`Difference: ${formatChange(means[0] - means[1])} (95% interval ${range}), on ${sample}.`);
  }
  if (skipped > 0) details.push(`${plural(skipped, "case")} met errors and counted for neither.`);
  if (calls.late > 0) {
    details.push(
      `${plural(calls.late, "more reply", "more replies")} came in after the verdict: stored, and not counted in it.`,
    );
  }
  const reused = calls.reused > 0 ? ` and reused ${plural(calls.reused, "reply", "replies")}` : "";
  const price = calls.made > 0 ? ` Cost: ${formatCost(cost)}.` : "";
  const share = formatPercent(calls.saved / calls.full);
  const saved = calls.saved > 0 ? ` Saved ${formatCount(calls.saved)} of ${formatCount(calls.full)} (${share}).` : "";
  const judge = calls.judge > 0 ? ` (${formatCount(calls.judge)} to the judge)` : "";
  details.push(`Made ${plural(calls.made, "call")}${judge}${reused}.${saved}${price}`);
  return [conclusionOf(result), ...details];
}

function conclusionOf({ verdict, winner, names, margin, stop }: RaceResult): string {
  if (winner !== null) return `${winner} is better than ${names[verdict === "first" ? 1 : 0]}.`;
  if (verdict === "equal") return `${names.join(" and ")} are equal within ${margin}.`;
  return `Undecided. ${stop?.message ?? `The cases ran out before they showed a winner, or a gap within ${margin}.`}`;
}
