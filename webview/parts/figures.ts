import type { CorrectedRate } from "../../src/core/labels/corrected-rate.js";
import type { Result } from "../../src/core/result.js";
import { describeLabelsUsed, formatDuration, formatPercent, formatReplyCost } from "../../src/core/wording.js";

export { describeScope, formatTime } from "../../src/core/browse/describe-run.js";

export function formatInterval(interval: readonly [number, number] | null): string {
  return interval ? `${formatPercent(interval[0]).replace("%", "")}–${formatPercent(interval[1])}` : "–";
}

export function correctedFigure(corrected: CorrectedRate | undefined) {
  const notes = corrected
    ? [`95% interval ${formatInterval(corrected.interval)}`, describeLabelsUsed(corrected)]
    : ["too few labels"];
  return { name: "Corrected pass rate", value: formatPercent(corrected?.rate ?? null), notes };
}

/** The time and cost of one reply, as far as they are known. */
export function formatSpent({
  latency_ms,
  first_token_ms,
  cost_usd,
}: Pick<Result, "latency_ms" | "first_token_ms" | "cost_usd">): string {
  const first = first_token_ms === undefined ? "" : ` (first token in ${formatDuration(first_token_ms)})`;
  return [latency_ms !== null && formatDuration(latency_ms) + first, cost_usd !== null && formatReplyCost(cost_usd)]
    .filter(Boolean)
    .join(" · ");
}
