import { entrantLabel, sameEntrant } from "../../src/core/browse/columns.js";
import { describeScope, formatTime, isBaselineOf } from "../../src/core/browse/describe-run.js";
import { isMeasurement, type LiveRun, type RunHeader, startedTogether } from "../../src/core/run.js";
import { meanInterval } from "../../src/core/statistics/intervals.js";
import { meanOf, settled, spentInAll } from "../../src/core/summary.js";
import { describeTotals, elide, formatCost, formatCount, formatPercent, plural } from "../../src/core/wording.js";
import type { RunList } from "../../src/report/viewer-messages.js";
import { useAnswer, useHost } from "../hosts/host.js";
import type { ViewProps } from "../panel/place.js";
import { Button } from "../parts/controls.js";
import { Plot } from "../parts/plot.js";
import { Await, Empty, PassBar } from "../parts/states.js";
import { useVirtualRows } from "../parts/virtual-rows.js";

export function HistoryView(props: ViewProps) {
  const asked = useAnswer("history", { suite: props.suite });
  const none = <Empty icon="history" title={`${props.suite.name} has no runs`} />;
  return (
    <Await asked={asked}>{(history) => (history.runs.length > 0 ? <Runs {...props} history={history} /> : none)}</Await>
  );
}

function Runs({ suite, go, live, history: { runs, baseline } }: ViewProps & { history: RunList }) {
  const rows = useVirtualRows(runs.length, 56);
  const open = (id: string) => go({ tab: "reports", suite, cases: { source: { kind: "runs", runIds: [id] } } });
  return (
    <div class="scroll">
      <div class="history-head">
        <Trend runs={runs} open={open} />
        <div class="chart-head row">
          <h2>{plural(runs.length, "run")}</h2>
          {baseline && <span class="note">Baseline: {baseline.path}</span>}
        </div>
      </div>
      <div ref={rows.list} style={rows.padding}>
        <ul class="runs" aria-label="Runs" onKeyDown={stepRows}>
          {rows.indexes.map((index) => {
            const run = runs[index] as RunHeader;
            const isBaseline = isMeasurement(run) && Boolean(baseline?.runs.some((saved) => isBaselineOf(saved, run)));
            return (
              <li key={run.id} class="run ruled" ref={rows.measure} data-index={index}>
                <RunFacts
                  run={run}
                  label={entrantLabel(run, runs)}
                  isBaseline={isBaseline}
                  live={live}
                  open={() => open(run.id)}
                />
                <RunActions run={run} compare={() => go({ tab: "compare", suite, candidate: run.id })} />
              </li>
            );
          })}
        </ul>
      </div>
    </div>
  );
}

/** Up and down go to the same button of the next run, which is six presses of Tab away. */
function stepRows(event: KeyboardEvent): void {
  const from = (event.target as HTMLElement).closest("li");
  const to = { ArrowDown: from?.nextElementSibling, ArrowUp: from?.previousElementSibling }[event.key];
  if (!from || !to) return;
  event.preventDefault();
  to.querySelectorAll("button")[
    [...from.querySelectorAll("button")].indexOf(event.target as HTMLButtonElement)
  ]?.focus();
}

interface RunFactsProps {
  run: RunHeader;
  label: string;
  isBaseline: boolean;
  live: LiveRun[];
  open(): void;
}

function RunFacts({ run, label, isBaseline, live, open }: RunFactsProps) {
  const { summary, state, scope } = run;
  const running = state === "running";
  const spent = spentInAll([summary]);
  const progress = live.find(({ id }) => id === run.id);
  const done = progress ? progress.earlier + progress.total : summary.total;
  return (
    <>
      <div>
        <div class="outcome">
          <button type="button" class="link" onClick={open}>
            {label}
          </button>
          {isBaseline && <span class="mark passed">Baseline</span>}
          {describeScope(scope) && <span class="mark">{describeScope(scope)}</span>}
          {state !== "complete" && (
            <span class={running ? "mark" : "mark caution"} title={run.stop?.message}>
              {running ? "Running" : "Cut short"}
              {scope.kind !== "race" && `: ${formatCount(done)} of ${formatCount(run.planned)}`}
            </span>
          )}
        </div>
        <div class="note">
          {formatTime(run.started_at)}
          {!running && spent.known > 0 && ` · ${formatCost(spent)}`}
          {run.race && ` · ${run.race.verdict}`}
        </div>
      </div>
      <div>
        {!running && (
          <>
            {!summary.waiting && <strong>{formatPercent(meanOf(summary.pass))} </strong>}
            <span class="note">{describeTotals(summary)}</span>
            <PassBar summary={summary} />
          </>
        )}
      </div>
    </>
  );
}

function RunActions({ run, compare }: { run: RunHeader; compare(): void }) {
  const { editor } = useHost();
  const act = (method: "openReport" | "exportRun" | "setBaseline" | "deleteRun") => () =>
    editor?.act(method, { runId: run.id });
  const running = run.state === "running" && "This run has not finished.";
  const partial = running || (!isMeasurement(run) && "Single cases and races are not whole runs.");
  const unfit = partial || (!editor?.trusted && "Trust this workspace to save a baseline.");
  return (
    <div class="run-actions">
      <Button label="Open Report" icon="openPreview" onClick={act("openReport")} />
      <Button label="Compare" icon="diff" look="icon" unavailable={partial} onClick={compare} />
      <Button label="Set as Baseline" icon="pin" look="icon" unavailable={unfit} onClick={act("setBaseline")} />
      <Button label="Export" icon="desktopDownload" look="icon" onClick={act("exportRun")} />
      <Button label="Delete" icon="trash" look="icon" unavailable={running} onClick={act("deleteRun")} />
    </div>
  );
}

const MOST_POINTS = 60;
/** As many as there are colours. */
const MOST_LINES = 6;

/** Pass rate from run to run. Only finished runs of the same selection as the newest are drawn: others are not alike. */
function Trend({ runs, open }: { runs: RunHeader[]; open(id: string): void }) {
  const finished = runs.filter((run) => run.state === "complete" && isMeasurement(run) && settled(run.summary).n > 0);
  const [newest] = finished;
  const alike = finished.filter(({ scope }) => JSON.stringify(scope) === JSON.stringify(newest?.scope));
  const everyLabel = [...new Set(alike.map((run) => entrantLabel(run, runs)))];
  const labels = everyLabel.slice(0, MOST_LINES).sort();
  const drawn = alike
    .filter((run) => labels.includes(entrantLabel(run, runs)))
    .slice(0, MOST_POINTS)
    .reverse();
  // Models that one click started share a place, since none came before another.
  let last = 0;
  const places = drawn.map((run, at) => {
    const before = drawn[at - 1];
    if (before && !(startedTogether(before, run) && !sameEntrant(before, run))) last++;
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
      {everyLabel.length > MOST_LINES && (
        <span class="note">{`the ${MOST_LINES} of ${everyLabel.length} models that ran last`}</span>
      )}
      {labels.map((label, series) => (
        <span key={label} class={`note swatch series-${series}`} title={label}>
          {elide(label, 40)}
        </span>
      ))}
    </Plot>
  );
}
