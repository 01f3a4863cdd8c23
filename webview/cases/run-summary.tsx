import { useState } from "preact/hooks";
import { paidAside } from "../../src/core/browse/conversations.js";
import { describeScope, formatTime } from "../../src/core/browse/describe-run.js";
import { describeRechecks } from "../../src/core/gate/gate-wording.js";
import { classFigures } from "../../src/core/statistics/classes-and-fields.js";
import { meanInterval } from "../../src/core/statistics/intervals.js";
import { passK, passKToShow, sharedK } from "../../src/core/statistics/pass-k.js";
import {
  type Measured,
  meanKnown,
  meanOf,
  type Summary,
  settled,
  spentInAll,
  spentOnReplies,
} from "../../src/core/summary.js";
import {
  describeFirstToken,
  describeTimeTaken,
  describeTotals,
  describeUnequalRepeats,
  describeWaiting,
  formatCount,
  formatDuration,
  formatPercent,
  formatScore,
  formatTotalUsd,
  formatUsd,
  plural,
} from "../../src/core/wording.js";
import type { Overview } from "../../src/report/viewer-messages.js";
import { useHost } from "../hosts/host.js";
import { correctedFigure, describeInterval } from "../parts/figures.js";
import { Cards, Facts, type Figure, Table } from "../parts/layout.js";
import { Notice, PassBar } from "../parts/states.js";
import { RunEndings } from "./run-endings.js";

type Runs = Overview["runs"];

export function RunHeading({ runs }: { runs: Runs }) {
  return (
    <header class="heading">
      <p class="label">EvalLens report</p>
      <h1>{distinct(runs.map(({ suite }) => suite.name)) || "No runs"}</h1>
      <p class="muted">{describeRuns(runs)}</p>
    </header>
  );
}

export function describeRuns(runs: Runs): string {
  const [first] = runs;
  if (!first) return "";
  const only = runs.length === 1;
  const rater = distinct(runs.map((run) => run.rater));
  const facts = [
    only ? first.label : plural(runs.length, "run"),
    only && first.template !== "default" && first.template,
    distinct(runs.map(({ scope }) => describeScope(scope))),
    rater && `rated by ${rater}`,
    formatTime(first.started_at),
    only && first.finished_at && `took ${describeTimeTaken(first)}`,
  ];
  return facts.filter(Boolean).join(" · ");
}

const distinct = (values: (string | null)[]) => [...new Set(values)].filter(Boolean).join(", ");

/** Cards for one run, and a table of the same figures for several. */
export function RunSummary({ runs }: { runs: Runs }) {
  const [first] = runs;
  const { editor } = useHost();
  if (!first) return null;
  return (
    <section class="summary stack" aria-label="Summary">
      {runs.length === 1 ? <Cards figures={figuresOf(first, runs)} /> : <SummaryTable runs={runs} />}
      <RunEndings runs={runs} />
      {!editor && runs.some(({ state }) => state === "running") && (
        <Notice kind="info">This report was written before the run had finished.</Notice>
      )}
    </section>
  );
}

/** Of many runs only the best few are listed at first, or their figures would push the cases out of sight. */
function useBestFew(runs: Runs, most: number) {
  const [all, showAll] = useState(false);
  if (runs.length <= most + 1) return { shown: runs };
  const rate = ({ summary }: Runs[number]) => meanOf(settled(summary)) ?? -1;
  const ranked = runs.toSorted((a, b) => rate(b) - rate(a));
  const more = (
    <button type="button" class="link fold" aria-expanded={all} onClick={() => showAll(!all)}>
      {all ? `Show only the highest ${most}` : `These are the highest ${most}. Show all ${formatCount(runs.length)}`}
    </button>
  );
  return { shown: all ? ranked : ranked.slice(0, most), more };
}

function SummaryTable({ runs }: { runs: Runs }) {
  const { shown, more } = useBestFew(runs, 5);
  const rows = shown.map((run) => ({ ...run, figures: figuresOf(run, runs) }));
  type Row = (typeof rows)[number];
  const model = ({ label, suite, summary }: Row) => (
    <>
      {label}
      {hasSeveralSuites(runs) && <div class="note">{suite.name}</div>}
      <PassBar summary={summary} />
    </>
  );
  const figure = ({ value, notes = [], tone = "" }: Figure) => (
    <>
      <span class={`value ${tone}`}>{value}</span>
      {notes.map((note) => note && <div class="note">{note}</div>)}
    </>
  );
  const columns = (rows[0] as Row).figures.map(({ name, tone }, at) => ({
    name,
    kind: tone === "lead" ? "number lead" : "number",
    cell: ({ figures }: Row) => figure(figures[at] as Figure),
  }));
  return (
    <>
      <Table
        label="Figures for each run"
        rows={rows}
        columns={[{ name: "Model", kind: "title", cell: model }, ...columns]}
      />
      {more}
    </>
  );
}

export const hasSeveralSuites = (runs: Runs) => runs.some(({ suite }) => suite.name !== runs[0]?.suite.name);

/** One line for each run, where the cases matter more than the sums. */
export function RunLines({ runs }: Pick<Overview, "runs">) {
  const { shown, more } = useBestFew(runs, 3);
  return (
    <section class="summary stack" aria-label="Summary">
      {shown.map(({ id, label, suite, summary, state, corrected }) => {
        if (summary.total === 0) return null;
        const { pass, judge_cost, latency, reused } = summary;
        const spent = spentInAll([summary]);
        const judge = judge_cost.known > 0 ? ` (${paidAside(summary)} ${formatRunCost(judge_cost, runs)})` : "";
        const macroF1 = macroF1Figure(summary);
        const facts = [
          `${describeTotals(summary)}${state === "running" ? " so far" : ""}`,
          pass.n > 1 && !summary.waiting && describeInterval(meanInterval(pass)),
          macroF1.notes && `macro F1 ${macroF1.value} (${macroF1.notes[0]})`,
          corrected && `corrected ${formatPercent(corrected.rate)} (${correctedFigure(corrected).notes.join(", ")})`,
          ...passKToShow(summary).map(({ k, rate }) => `pass^${k} ${formatPercent(rate)}`),
          state !== "running" && describeUnequalRepeats(summary),
          describeMeanScore(summary),
          spent.known > 0 && `${formatRunCost(spent, runs)}${judge}`,
          describeRechecks(summary),
          reused > 0 && `${formatCount(reused)} reused`,
          latency.known > 0 && `${formatDuration(meanKnown(latency))} each`,
          describeFirstToken(summary),
        ];
        return (
          <div key={id} class="run-line">
            <div class="outcome">
              <strong>{hasSeveralSuites(runs) ? `${label} · ${suite.name}` : label}</strong>
              {!summary.waiting && <strong>{formatPercent(meanOf(pass))}</strong>}
              <Facts facts={facts} />
            </div>
            <PassBar summary={summary} />
          </div>
        );
      })}
      {more}
      <RunEndings runs={runs} />
    </section>
  );
}

/** A run's figures in words. Those that any of `runs` has are there for all, so that they make a table. */
function figuresOf({ summary, corrected }: Runs[number], runs: Runs): Figure[] {
  const k = sharedK(runs.map((run) => run.summary));
  const { total, pass, judge_cost, latency, input_tokens, output_tokens, flaky, reused, rechecks } = summary;
  const [spent, replies] = [spentInAll([summary]), spentOnReplies(summary)];
  const judged = judge_cost.known + judge_cost.unknown > 0;
  const interval = meanInterval(settled(summary));
  const tokens = { ...input_tokens, sum: input_tokens.sum + output_tokens.sum };
  const count = (name: string, value: number, tone: string, ...notes: (string | false | undefined)[]) => ({
    name,
    value: formatCount(value),
    tone: value > 0 ? tone : "",
    notes,
  });
  const gaps = ({ known, unknown }: Measured) =>
    known > 0 && unknown > 0 && `unknown for ${plural(unknown, "reply", "replies")}`;
  return [
    {
      name: "Pass rate",
      value: formatPercent(meanOf(settled(summary))),
      tone: "lead",
      bar: <PassBar summary={summary} />,
      notes: [
        ...(describeWaiting(summary)?.split("; ") ?? [
          `${plural(pass.n, "case")}${interval ? `, ${describeInterval(interval)}` : ""}`,
        ]),
        describeMeanScore(summary),
        describeUnequalRepeats(summary),
      ],
    },
    ...(runs.some((run) => run.corrected) ? [correctedFigure(corrected)] : []),
    ...(runs.some((run) => run.summary.confusion) ? [macroF1Figure(summary)] : []),
    ...(k ? [passKFigure(summary, k)] : []),
    count("Total", total, "", total !== pass.n && "with repeats", reused > 0 && `${formatCount(reused)} reused`),
    count("Passed", summary.passed, "passed", flaky.length > 0 && `${formatCount(flaky.length)} flaky`),
    count("Failed", summary.failed, "failed", describeRechecks(summary)),
    count("Errors", summary.errors - (summary.waiting ?? 0), "error"),
    ...(summary.waiting ? [count("To review", summary.waiting, "waiting")] : []),
    {
      name: "Cost",
      value: formatRunCost(spent, runs),
      notes: [
        judged && `replies ${formatRunCost(replies, runs)}, ${paidAside(summary)} ${formatRunCost(judge_cost, runs)}`,
        summary.wasted_usd > 0 && `failed attempts ${formatTotalUsd(summary.wasted_usd)}`,
        !!rechecks?.tries &&
          `${plural(rechecks.tries, "extra try", "extra tries")} ${formatRunCost(rechecks.cost, runs)}`,
        gaps(replies),
        summary.reused_cost_usd > 0 && `reuse saved ${formatTotalUsd(summary.reused_cost_usd)}`,
      ],
    },
    {
      name: "Tokens",
      value: formatBound(tokens, formatCount),
      notes: [
        tokens.known > 0 && `${formatCount(input_tokens.sum)} in, ${formatCount(output_tokens.sum)} out`,
        gaps(tokens),
        summary.truncated > 0 && `${plural(summary.truncated, "reply", "replies")} truncated`,
      ],
    },
    {
      name: "Latency",
      value: formatDuration(meanKnown(latency)),
      notes: [
        latency.known > 0 && (latency.unknown > 0 ? `mean of ${formatCount(latency.known)}` : "mean"),
        describeFirstToken(summary),
      ],
    },
  ];
}

function macroF1Figure(summary: Summary): Figure {
  const figures = classFigures(summary);
  const interval = figures?.interval.map((end) => formatScore(end)).join("–");
  return {
    name: "Macro F1",
    value: formatScore(figures?.macroF1 ?? null),
    notes: figures && [`95% interval ${interval}`],
  };
}

function passKFigure(summary: Summary, k: number): Figure {
  const figure = passK(summary)[k - 1];
  const others = passKToShow(summary).filter((other) => other.k !== k);
  return {
    name: `pass^${k}`,
    value: formatPercent(figure?.rate ?? null),
    notes: figure && [
      `all of ${k} tries pass`,
      figure.interval && describeInterval(figure.interval),
      others.map((other) => `pass^${other.k} ${formatPercent(other.rate)}`).join(", "),
    ],
  };
}

/** A sum with gaps is shown as a lower bound, and one with nothing known as unknown. */
function formatBound({ sum, known, unknown }: Measured, format: (sum: number) => string): string {
  return known === 0 ? "unknown" : `${unknown > 0 ? "≥ " : ""}${format(sum)}`;
}

/** Costs that stand side by side keep their digits. */
function formatRunCost(cost: Measured, among: Runs): string {
  return formatBound(cost, among.length > 1 || cost.unknown > 0 ? formatUsd : formatTotalUsd);
}

/** Nothing, where it would only repeat the pass rate. */
function describeMeanScore({ score, pass, waiting }: Summary): string | false {
  return !waiting && Math.abs(score.sum - pass.sum) > 1e-9 && `mean score ${formatScore(score.sum / score.n)}`;
}
