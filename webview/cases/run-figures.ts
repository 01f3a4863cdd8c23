import { meanInterval } from "../../src/core/statistics/intervals.js";
import { meanOf, type Summary, spentOnReplies } from "../../src/core/summary.js";
import {
  formatCount,
  formatDuration,
  formatMeasured,
  formatPercent,
  formatUsd,
  plural,
} from "../../src/core/wording.js";
import { formatInterval, formatScore } from "../parts/figures.js";
import type { Figure } from "../parts/layout.js";

/** A run's figures in words. A sum with gaps is shown as a lower bound, and one with nothing known as unknown. */
export function figuresOf(summary: Summary): Figure[] {
  const { total, pass, judge_cost, latency, input_tokens, output_tokens, flaky } = summary;
  const cost = spentOnReplies(summary);
  const interval = meanInterval(pass);
  const tokens = { ...input_tokens, sum: input_tokens.sum + output_tokens.sum };
  const count = (name: string, value: number, tone: string, ...notes: (string | false)[]) => ({
    name,
    value: formatCount(value),
    tone: value > 0 ? tone : "",
    notes,
  });
  const measured = (name: string, of: typeof cost, format: (sum: number) => string, ...notes: (string | false)[]) => ({
    name,
    value: of.known === 0 ? "unknown" : `${of.unknown > 0 ? "≥ " : ""}${format(of.sum)}`,
    notes: [of.known > 0 && of.unknown > 0 && `unknown for ${plural(of.unknown, "reply", "replies")}`, ...notes],
  });
  return [
    {
      name: "Pass rate",
      value: formatPercent(meanOf(pass)),
      tone: "lead",
      notes: [
        `${plural(pass.n, "case")}${interval ? `, 95% interval ${formatInterval(interval)}` : ""}`,
        describeMeanScore(summary),
      ],
    },
    count(
      "Total",
      total,
      "",
      total !== pass.n && "with repeats",
      summary.reused > 0 && `${formatCount(summary.reused)} reused`,
    ),
    count("Passed", summary.passed, "passed", flaky.length > 0 && `${formatCount(flaky.length)} flaky`),
    count("Failed", summary.failed, "failed"),
    count("Errors", summary.errors, "error"),
    measured(
      "Cost",
      cost,
      formatUsd,
      judge_cost.known + judge_cost.unknown > 0 && `plus judge: ${formatMeasured(judge_cost, formatUsd)}`,
      summary.reused_cost_usd > 0 && `reuse saved ${formatUsd(summary.reused_cost_usd)}`,
      summary.wasted_usd > 0 && `plus ${formatUsd(summary.wasted_usd)} for attempts that failed`,
    ),
    measured(
      "Tokens",
      tokens,
      formatCount,
      tokens.known > 0 && `${formatCount(input_tokens.sum)} in, ${formatCount(output_tokens.sum)} out`,
      summary.truncated > 0 && `${plural(summary.truncated, "reply", "replies")} truncated`,
    ),
    {
      name: "Latency",
      value: formatDuration(latency.known > 0 ? latency.sum / latency.known : null),
      notes: [latency.known > 0 && (latency.unknown > 0 ? `mean of ${formatCount(latency.known)}` : "mean")],
    },
  ];
}

/** Nothing, where it would only repeat the pass rate. */
export function describeMeanScore({ score, pass }: Summary): string | false {
  return Math.abs(score.sum - pass.sum) > 1e-9 && `mean score ${formatScore(score.sum / score.n)}`;
}
