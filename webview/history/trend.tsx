import { entrantKey, entrantLabel } from "../../src/core/browse/columns.js";
import { isMeasurement, type RunHeader, startedTogether } from "../../src/core/run.js";
import { meanInterval } from "../../src/core/statistics/intervals.js";
import { meanOf } from "../../src/core/summary.js";
import { describeTotals, formatPercent } from "../../src/core/wording.js";
import { describeScope, formatTime } from "../parts/figures.js";
import { Plot } from "../parts/plot.js";

const MOST_POINTS = 60;
/** As many as there are colours. */
const MOST_LINES = 6;

/** Pass rate from run to run. Only finished runs of the same selection as the newest are drawn: others are not alike. */
export function Trend({ runs, open }: { runs: RunHeader[]; open(id: string): void }) {
  const finished = runs.filter((run) => run.state === "complete" && isMeasurement(run) && run.summary.total > 0);
  const [newest] = finished;
  const alike = finished.filter(({ scope }) => JSON.stringify(scope) === JSON.stringify(newest?.scope));
  const labels = [...new Set(alike.map((run) => entrantLabel(run, runs)))].slice(0, MOST_LINES).sort();
  const drawn = alike
    .filter((run) => labels.includes(entrantLabel(run, runs)))
    .slice(0, MOST_POINTS)
    .reverse();
  // Models that one click started share a place, since none came before another.
  let last = 0;
  const places = drawn.map((run, at) => {
    const before = drawn[at - 1];
    if (before && !(startedTogether(before, run) && entrantKey(before) !== entrantKey(run))) last++;
    return last;
  });
  if (!newest || last === 0) return null;
  const selection = describeScope(newest.scope);
  return (
    <Plot
      title={`Pass rate by run${selection && ` (${selection})`}`}
      ticks={[drawn[0] as RunHeader, newest].map((run, x) => ({ x, text: formatTime(run.started_at, "brief") }))}
      points={drawn.map((run, at) => {
        const label = entrantLabel(run, runs);
        const y = meanOf(run.summary.pass) as number;
        return {
          x: (places[at] as number) / last,
          y,
          interval: meanInterval(run.summary.pass),
          series: labels.indexOf(label),
          description: `${label}, ${formatTime(run.started_at)}: ${formatPercent(y)}, ${describeTotals(run.summary)}`,
          onClick: () => open(run.id),
        };
      })}
    >
      {labels.map((label, series) => (
        <span key={label} class={`note swatch series-${series}`}>
          {label}
        </span>
      ))}
    </Plot>
  );
}
