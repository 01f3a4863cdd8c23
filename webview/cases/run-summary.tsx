import type { ComponentChildren } from "preact";
import { meanInterval } from "../../src/core/statistics/intervals.js";
import { meanOf, type Summary } from "../../src/core/summary.js";
import {
  formatCount,
  formatDuration,
  formatMeasured,
  formatPercent,
  formatUsd,
  plural,
} from "../../src/core/wording.js";
import type { Overview } from "../../src/report/viewer-messages.js";
import { describeScope, formatInterval, formatScore, formatTime } from "../parts/figures.js";
import { Notice } from "../parts/states.js";

type Runs = Overview["runs"];

export function RunHeading({ runs, eyebrow }: { runs: Runs; eyebrow?: string }) {
  const distinct = (of: (run: Runs[number]) => string | null) => [...new Set(runs.map(of))].filter(Boolean).join(", ");
  const rater = distinct((run) =>
    run.summary.judge_cost.known + run.summary.judge_cost.unknown > 0 ? run.rater : null,
  );
  const [only] = runs.length === 1 ? runs : [];
  const facts = [
    only ? only.label : plural(runs.length, "run"),
    only && only.template !== "default" && only.template,
    distinct((run) => describeScope(run.scope)),
    rater && `rated by ${rater}`,
    runs[0] && formatTime(runs[0].started_at),
    only?.finished_at && `took ${formatDuration(Date.parse(only.finished_at) - Date.parse(only.started_at))}`,
  ];
  return (
    <header class="heading">
      {eyebrow && <p class="eyebrow">{eyebrow}</p>}
      <h1>{distinct((run) => run.suite.name) || "No runs"}</h1>
      <p class="muted">{facts.filter(Boolean).join(" · ")}</p>
    </header>
  );
}

/** Cards for one run, and a table of the same figures for several. */
export function RunSummary({ runs }: { runs: Runs }) {
  const [first] = runs;
  if (!first) return null;
  return (
    <section class="summary" aria-label="Summary">
      {runs.length === 1 ? <Cards summary={first.summary} /> : <SummaryTable runs={runs} />}
      {runs.map((run) => (
        <CutShort key={run.id} run={run} named={runs.length > 1} />
      ))}
    </section>
  );
}

function CutShort({ run, named }: { run: Runs[number]; named: boolean }) {
  if (run.state === "complete") return null;
  const left = Math.max(0, run.planned - run.summary.total);
  const count = plural(left, run.repeat > 1 ? "call" : "case");
  const subject = named ? `The run of ${run.label}` : "This run";
  if (run.state === "running") return <Notice kind="info">{`${subject} is not finished: ${count} to go.`}</Notice>;
  return (
    <Notice kind="warning">
      <strong>{`${subject} was cut short: ${count} of ${formatCount(run.planned)} ${left === 1 ? "was" : "were"} not run.`}</strong>{" "}
      {run.stop?.message ?? "It was interrupted."}
    </Notice>
  );
}

function Cards({ summary }: { summary: Summary }) {
  return (
    <dl class="cards">
      {figuresOf(summary).map(({ name, value, notes, tone }) => (
        <Card key={name} name={name} value={value} notes={notes} tone={tone}>
          {name === "Pass rate" && <OutcomeBar summary={summary} />}
        </Card>
      ))}
    </dl>
  );
}

export function Card({ name, value, notes = [], tone = "", children }: Figure & { children?: ComponentChildren }) {
  return (
    <div class={`card ${tone}`}>
      <dt>{name}</dt>
      <dd class={/\d/.test(value) ? "value" : "value unknown"}>{value}</dd>
      {children && <dd>{children}</dd>}
      {notes.map((note) => note && <dd class="note">{note}</dd>)}
    </div>
  );
}

function SummaryTable({ runs }: { runs: Runs }) {
  const severalSuites = runs.some(({ suite }) => suite.name !== runs[0]?.suite.name);
  const rows = runs.map((run) => ({ run, figures: figuresOf(run.summary) }));
  return (
    <Wide label="Figures for each run">
      <table class="figures">
        <thead>
          <tr>
            <th scope="col">Model</th>
            {rows[0]?.figures.map(({ name }) => (
              <th key={name} scope="col" class="number">
                {name}
              </th>
            ))}
          </tr>
        </thead>
        <tbody>
          {rows.map(({ run, figures }) => (
            <tr key={run.id}>
              <th scope="row">
                {run.label}
                {severalSuites && <div class="note">{run.suite.name}</div>}
                <OutcomeBar summary={run.summary} />
              </th>
              {figures.map(({ name, value, notes = [], tone = "" }) => (
                <td key={name} class={`number ${tone}`}>
                  <span class="value">{value}</span>
                  {notes.map((note) => note && <div class="note">{note}</div>)}
                </td>
              ))}
            </tr>
          ))}
        </tbody>
      </table>
    </Wide>
  );
}

/** Scrolls sideways by itself, with the keyboard too, when it is wider than the view. */
export function Wide({ label, children }: { label: string; children: ComponentChildren }) {
  return (
    // biome-ignore lint/a11y/noNoninteractiveTabindex: a region that scrolls must take the focus.
    <section class="wide" aria-label={label} tabIndex={0}>
      {children}
    </section>
  );
}

export function OutcomeBar({ summary }: { summary: Pick<Summary, "passed" | "failed" | "errors"> }) {
  const parts = { passed: summary.passed, failed: summary.failed, error: summary.errors };
  return (
    <span class="outcome-bar" aria-hidden="true">
      {Object.entries(parts).map(([kind, count]) => count > 0 && <i class={kind} style={{ flexGrow: count }} />)}
    </span>
  );
}

interface Figure {
  name: string;
  value: string;
  notes?: (string | false | null)[];
  tone?: string;
}

function figuresOf(summary: Summary): Figure[] {
  const { total, pass, score, cost, judge_cost, latency, input_tokens, output_tokens, flaky } = summary;
  const interval = meanInterval(pass);
  const average = meanOf(score);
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
        average !== null && Math.abs(score.sum - pass.sum) > 1e-9 && `mean score ${formatScore(average)}`,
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
      summary.reused_cost_usd > 0 && `${formatUsd(summary.reused_cost_usd)} of it paid earlier`,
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
