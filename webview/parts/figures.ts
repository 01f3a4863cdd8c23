import type { CorrectedRate } from "../../src/core/labels/corrected-rate.js";
import type { Result } from "../../src/core/result.js";
import { describeLabelsUsed, formatDuration, formatPercent, formatReplyCost } from "../../src/core/wording.js";

export function formatInterval(interval: readonly [number, number] | null): string {
  return interval ? `${formatPercent(interval[0]).replace("%", "")}–${formatPercent(interval[1])}` : "–";
}

export const describeInterval = (interval: readonly [number, number] | null) =>
  `95% interval ${formatInterval(interval)}`;

/** Shortens each name, unless it would then look like another. */
export function distinctNames(names: string[], shorten: (name: string) => string): string[] {
  const short = names.map(shorten);
  return short.map((name, at) => (short.indexOf(name) === short.lastIndexOf(name) ? name : (names[at] as string)));
}

export function correctedFigure(corrected: CorrectedRate | undefined) {
  const notes = corrected ? [describeInterval(corrected.interval), describeLabelsUsed(corrected)] : ["too few labels"];
  return { name: "Corrected pass rate", value: formatPercent(corrected?.rate ?? null), notes };
}

/** The time and cost of one reply, as far as they are known. */
export function formatSpent(reply: Pick<Result, "latency_ms" | "first_token_ms" | "cost_usd">): string {
  const { latency_ms, first_token_ms, cost_usd } = reply;
  const first = first_token_ms === undefined ? "" : ` (first token in ${formatDuration(first_token_ms)})`;
  return [latency_ms !== null && formatDuration(latency_ms) + first, cost_usd !== null && formatReplyCost(cost_usd)]
    .filter(Boolean)
    .join(" · ");
}
