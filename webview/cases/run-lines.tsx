import { meanInterval } from "../../src/core/statistics/intervals.js";
import { meanOf } from "../../src/core/summary.js";
import { describeTotals, formatMeasured, formatPercent, formatUsd } from "../../src/core/wording.js";
import type { Overview } from "../../src/report/viewer-messages.js";
import { formatInterval } from "../parts/figures.js";
import { OutcomeBar } from "../parts/status.js";
import { CutShort } from "./run-summary.js";

/** One line for each model, where the cases matter more than the sums. */
export function RunLines({ runs }: Pick<Overview, "runs">) {
  return (
    <section class="summary" aria-label="Summary">
      {runs.map(({ label, summary }) => {
        const { pass, cost, judge_cost } = summary;
        const facts = [
          describeTotals(summary),
          pass.n > 0 && `95% interval ${formatInterval(meanInterval(pass))}`,
          cost.known > 0 && formatMeasured(cost, formatUsd),
          judge_cost.known > 0 && `judge: ${formatMeasured(judge_cost, formatUsd)}`,
        ];
        return (
          <div key={label} class="run-line">
            <div class="outcome">
              <strong>{label}</strong>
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
