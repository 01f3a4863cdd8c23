import type { RunHeader } from "../core/run.js";
import { meanInterval } from "../core/statistics/intervals.js";
import { meanOf } from "../core/summary.js";
import { describeTotals, formatDuration, formatMeasured, formatPercent, formatUsd } from "../core/wording.js";
import { terminalText } from "./terminal-text.js";

/** Several runs at a glance, one a line, in the order that they were asked for. */
export async function comparisonText(runs: RunHeader[]): Promise<string> {
  const { terminalTable } = await import("./terminal-table.js");
  const parts = [
    ({ suite }: RunHeader) => suite.name,
    ({ model }: RunHeader) => model,
    ({ template }: RunHeader) => template,
  ];
  const telling = parts.filter((part) => new Set(runs.map(part)).size > 1);
  const rows = runs.map((run) => {
    const { pass, cost, latency } = run.summary;
    return [
      terminalText(telling.map((part) => part(run)).join(" · ") || run.started_at),
      describeTotals(run.summary) + (run.state === "complete" ? "" : ", unfinished"),
      formatPercent(meanOf(pass)),
      meanInterval(pass)?.map(formatPercent).join(" to ") ?? "–",
      formatMeasured(cost, formatUsd),
      formatDuration(latency.known > 0 ? latency.sum / latency.known : null),
    ];
  });
  const head = ["Run", "Cases", "Pass rate", "95% interval", "Price of replies", "Latency"];
  return terminalTable([head, ...rows], ["left", "left", "right", "right", "right", "right"]).join("\n");
}
