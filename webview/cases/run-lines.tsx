import { meanInterval } from "../../src/core/statistics/intervals.js";
import { meanOf } from "../../src/core/summary.js";
import { describeTotals, formatDuration, formatMeasured, formatPercent, formatUsd } from "../../src/core/wording.js";
import type { Overview } from "../../src/report/viewer-messages.js";
import { formatInterval } from "../parts/figures.js";
import { OutcomeBar } from "../parts/status.js";
import { describeMeanScore } from "./run-figures.js";
import { CutShort } from "./run-summary.js";

/** One line for each run, where the cases matter more than the sums. */
export function RunLines({ runs }: Pick<Overview, "runs">) {
  const severalSuites = runs.some(({ suite }) => suite.name !== runs[0]?.suite.name);
  return (
    <section class="summary" aria-label="Summary">
      {runs.map(({ id, label, suite, summary, state }) => {
        if (summary.total === 0) return null;
        const { pass, cost, judge_cost, latency } = summary;
        const facts = [
          `${describeTotals(summary)}${state === "running" ? " so far" : ""}`,
          pass.n > 0 && `95% interval ${formatInterval(meanInterval(pass))}`,
          describeMeanScore(summary),
          cost.known > 0 && formatMeasured(cost, formatUsd),
          judge_cost.known > 0 && `judge: ${formatMeasured(judge_cost, formatUsd)}`,
          latency.known > 0 && `${formatDuration(latency.sum / latency.known)} each`,
        ];
        return (
          <div key={id} class="run-line">
            <div class="outcome">
              <strong>{severalSuites ? `${label} · ${suite.name}` : label}</strong>
              <strong>{formatPercent(meanOf(pass))}</strong>
              <span class="note">{facts.filter(Boolean).join(" · ")}</span>
            </div>
            <OutcomeBar summary={summary} />
          </div>
        );
      })}
      {runs.map((run) => run.state !== "running" && <CutShort key={run.id} run={run} named={runs.length > 1} />)}
    </section>
  );
}
