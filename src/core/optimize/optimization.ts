import type { Stop } from "../run.js";
import type { PairedDifference } from "../statistics/paired-difference.js";
import type { Measured } from "../summary.js";
import {
  describeDifference,
  formatCost,
  formatCount,
  formatPercent,
  formatReplyCost,
  formatScore,
  listSome,
  plural,
} from "../wording.js";

export interface Optimization extends Finding {
  /** The file that holds the prompt, from the root. */
  file: string;
  /** A unified diff of that file; null unless the verdict is `better`. */
  diff: string | null;
  model: string;
  writer: string;
  /** The model's, the judges' and the writer's. `reused` ones were bought by an earlier attempt. */
  calls: { made: number; reused: number };
  /** Of the calls made. */
  cost: Measured;
}

export interface Finding {
  verdict: "better" | "no_gain";
  /** The prompt to use: the new one if it is better, else the one that was there. */
  prompt: string;
  /** Null where no proposal came that far. */
  test: FinalTest | null;
  proposals: Proposal[];
  /** Why the search ended. */
  ended: "no_failures" | "no_progress" | "limit" | "stopped";
  /** What kept it from reaching a verdict. */
  stop?: Stop;
}

export interface Proposal {
  prompt: string;
  /** A refused one was not run. The last that was kept goes to the final test. */
  outcome: "kept" | "dropped" | "refused";
  reason: string;
}

/** Both prompts on cases that had no part in the search. */
export interface FinalTest {
  gain: PairedDifference;
  score: { before: number; after: number };
  /** Without judges. */
  cost_per_case_usd: { before: number | null; after: number | null };
  /** Cases that met a transport error with either prompt, and count for neither. */
  skipped: number;
  /** The must-pass cases that passed before and do not now. */
  broke: string[];
}

/** The verdict, then its evidence and its price: a sentence each. */
export function describeOptimization(result: Optimization): [verdict: string, ...details: string[]] {
  const { test, proposals, calls, cost, ended } = result;
  const details: string[] = [];
  if (test) {
    const { score, gain, skipped } = test;
    details.push(`Held-out score: ${formatScore(score.before)} to ${formatScore(score.after)}.`);
    details.push(`Gain: ${describeDifference(gain)}.`, `Cost per case: ${describeCosts(test)}.`);
    if (skipped > 0) details.push(`${plural(skipped, "case")} met transport errors and counted for neither prompt.`);
  }
  const counts = ["kept", "dropped", "refused"].flatMap((outcome) => {
    const { length } = proposals.filter((each) => each.outcome === outcome);
    return length > 0 ? `${formatCount(length)} ${outcome}` : [];
  });
  const last = proposals.at(-1);
  if (last) details.push(`${plural(proposals.length, "proposal")} by ${result.writer}: ${counts.join(", ")}.`);
  if (last && ended === "no_progress" && !test) details.push(`The last: ${last.reason}`);
  if (ended === "limit") details.push("The search used all the calls or money that it was allowed.");
  const reused = calls.reused > 0 ? ` and reused ${plural(calls.reused, "reply", "replies")}` : "";
  const price = calls.made > 0 ? ` Cost: ${formatCost(cost)}.` : "";
  return [conclusionOf(result), ...details, `Made ${plural(calls.made, "call")}${reused}.${price}`];
}

function conclusionOf({ verdict, test, ended, stop, model }: Optimization): string {
  if (stop) return `No verdict. ${stop.message}`;
  if (verdict === "better") return `Found a better prompt for ${model}.`;
  if (test?.broke.length) return `No gain: the best proposal broke what must pass: ${listSome(test.broke)}.`;
  if (test) return "No gain: the held-out cases did not show the best proposal to be better.";
  if (ended === "no_failures") return "No gain: the prompt fails none of the cases that the writer may see.";
  return "No gain: no proposal beat the current prompt.";
}

export function describeCosts({ cost_per_case_usd: { before, after } }: FinalTest): string {
  if (before === null || after === null) return "unknown";
  if (before === after) return before === 0 ? "free" : `${formatReplyCost(before)}, as before`;
  const share =
    before > 0 ? ` (${formatPercent(Math.abs(after / before - 1))} ${after > before ? "more" : "less"})` : "";
  return `${formatReplyCost(before)} to ${formatReplyCost(after)}${share}`;
}
