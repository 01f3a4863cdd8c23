import picocolors from "picocolors";
import { failedScores, isWaiting } from "../core/browse/causes.js";
import {
  describeEndings,
  describeTurns,
  failingExchange,
  paidAside,
  pooledOverTurns,
} from "../core/browse/conversations.js";
import { findQuestion, titleOf } from "../core/case-title.js";
import { describeRecheck, describeRechecks } from "../core/gate/gate-wording.js";
import type { Result } from "../core/result.js";
import { inCaseOrder, type RunHeader, type StreamedRun } from "../core/run.js";
import { meanInterval } from "../core/statistics/intervals.js";
import { passK, passKToShow, sharedK } from "../core/statistics/pass-k.js";
import { type Moments, meanKnown, meanOf, settled, spentOnReplies } from "../core/summary.js";
import {
  clip,
  describeFirstToken,
  describeLabelsUsed,
  describeTimeTaken,
  describeTotals,
  describeUnequalRepeats,
  describeWaiting,
  formatCost,
  formatCount,
  formatDuration,
  formatMeasured,
  formatPercent,
  formatRange,
  formatTotalUsd,
  formatUsd,
  plural,
  terminalText,
} from "../core/wording.js";
import { breakdownTables, describeMacroF1 } from "./breakdown-text.js";

interface ConsoleOptions {
  colour?: boolean;
  /** Every failure, with its text whole. */
  verbose?: boolean;
}

/** Each run's failures, and then its figures, which end up nearest the prompt. */
export async function* consoleReport(runs: StreamedRun[], options: ConsoleOptions = {}): AsyncIterable<string> {
  const colours = picocolors.createColors(options.colour ?? false);
  const share = Math.max(FEWEST_SHOWN, Math.floor(MOST_SHOWN / runs.length));
  for (const run of runs) {
    const { header } = run;
    yield `\n${colours.bold(terminalText(headingOf(header)))}\n\n`;
    const { shown, more, repeats } = await rowsToShow(run, share, options.verbose);
    for (const row of shown) yield `${describeRow(row, repeats.get(row.question_id), colours, options.verbose)}\n\n`;
    if (more > 0) yield `…and ${formatCount(more)} more, which the HTML report and -v show.\n\n`;
    const name = (text: string) => terminalText(clip(text, 60)).replace(/\s+/g, " ");
    for (const { head, rows, rest } of breakdownTables(header.summary, options.verbose ? Infinity : 10, name)) {
      const { terminalTable } = await import("./terminal-table.js");
      const [first, ...lines] = terminalTable([head, ...rows], (column) => column > 0);
      yield `${[colours.dim(first), ...lines].join("\n")}\n${rest ? `${rest}, which the HTML report and -v show.\n` : ""}\n`;
    }
    const { passed, total, errors } = header.summary;
    const tone =
      errors > 0 || header.state !== "complete" ? colours.yellow : passed < total ? colours.red : colours.green;
    const notRun = header.state === "complete" ? "" : `, ${formatCount(header.planned - total)} not run`;
    const totals = describeTotals(header.summary) + notRun;
    yield `${colours.bold(header.suite.kind === "benchmark" && errors === 0 && !notRun ? totals : tone(totals))}\n`;
    for (const [label, value] of figuresOf(header))
      yield `${colours.dim(label.padEnd(LABEL_WIDTH))}${terminalText(value)}\n`;
  }
  if (runs.length > 1) yield `\n${await comparisonText(runs.map(({ header }) => header))}\n`;
}

const MOST_SHOWN = 40;
const FEWEST_SHOWN = 5;
const LABEL_WIDTH = 11;

function headingOf({ suite, scope, model, template, rater }: RunHeader): string {
  const shard = scope.shard && `shard ${scope.shard.index}/${scope.shard.count}`;
  const target = [model, template !== "default" && template, rater && `rated by ${rater}`];
  const sample = scope.kind === "sample" && "sample";
  return [suite.name, scope.subjects?.join(", "), ...target, shard, sample].filter(Boolean).join(" · ");
}

/** One row per case that did not pass. A benchmark's wrong answers are its score, so only its errors are listed. */
async function rowsToShow({ header, rows }: StreamedRun, share: number, verbose = false) {
  const wrongToo = header.suite.kind === "file" || verbose;
  const most = verbose ? Number.POSITIVE_INFINITY : wrongToo ? share : FEWEST_SHOWN;
  const repeats = new Map<string, string>();
  const unpassed = new Map<string, number>();
  let shown: Result[] = [];
  if (header.summary.errors + (wrongToo ? header.summary.failed : 0) === 0) return { shown, more: 0, repeats };
  const flaky = new Map(header.summary.flaky.map((id) => [id, { passes: 0 }]));
  for await (const row of rows()) {
    const mixed = row.status === "passed" && flaky.get(row.question_id);
    if (mixed) mixed.passes++;
    if (row.status === "passed" || (row.status === "failed" && !wrongToo)) continue;
    const count = (unpassed.get(row.question_id) ?? 0) + 1;
    unpassed.set(row.question_id, count);
    if (count === 1) shown.push(row);
    if (shown.length > most * 2) shown = shown.sort(inCaseOrder).slice(0, most);
  }
  shown = shown.sort(inCaseOrder).slice(0, most);
  for (const { question_id: id } of header.repeat > 1 && wrongToo && header.state === "complete" ? shown : []) {
    const passes = flaky.get(id)?.passes ?? 0;
    repeats.set(
      id,
      `${passes} of ${plural(passes + (unpassed.get(id) ?? 0), "repeat")} passed${flaky.has(id) ? ", flaky" : ""}`,
    );
  }
  return { shown, more: unpassed.size - shown.length, repeats };
}

type Colours = ReturnType<typeof picocolors.createColors>;

function describeRow(row: Result, repeats: string | undefined, colours: Colours, verbose = false): string {
  const text = (value: string) =>
    terminalText(verbose ? value : clip(value.trim(), 400)).replace(/\n/g, "\n          ");
  const title = titleOf(row);
  const marks = [
    row.source,
    repeats,
    describeTurns(row),
    describeRecheck(row),
    row.truncated && "cut off by the token cap",
    row.reused && "stored reply",
  ];
  const remark = marks.some(Boolean) ? ` ${colours.dim(text(`(${marks.filter(Boolean).join("; ")})`))}` : "";
  const label = row.error ? colours.yellow(isWaiting(row) ? "REVIEW" : "ERROR") : colours.red("FAIL");
  // It is what --case takes.
  const id = title === (row.name ?? row.question_id) ? "" : ` ${colours.dim(text(`id ${row.question_id}`))}`;
  const lines = [`${label} ${text(title)}${remark}${id}`];
  const { turn, prompt, reply } = failingExchange(row);
  // The start of a long prompt may be a document that leaves no room for the question.
  const from = verbose ? 0 : (findQuestion(prompt)?.start ?? 0);
  const asked = from > 200 ? `…${prompt.slice(from)}` : prompt;
  if (turn || prompt.trim() !== title)
    lines.push(`  ${colours.dim(turn ? `Turn ${turn}:` : row.turns ? "Last:  " : "Prompt:")} ${text(asked)}`);
  if (row.attachments)
    lines.push(`  ${colours.dim("With:")}   ${text(row.attachments.map(({ name }) => name).join(", "))}`);
  if (!row.error || reply) lines.push(`  ${colours.dim("Reply:")}  ${text(reply) || "(empty)"}`);
  for (const [name, { reason }] of failedScores(row)) {
    if (reason && name !== row.error?.scorer) lines.push(`  - ${text(`${name}: ${reason}`)}`);
  }
  if (row.error) lines.push(`  - ${text(`${row.error.scorer ?? row.error.kind}: ${row.error.message}`)}`);
  return lines.join("\n");
}

function figuresOf(header: RunHeader): [label: string, value: string][] {
  const { summary, started_at, finished_at, repeat, corrected } = header;
  const { total, passed, failed, errors, judge_cost, latency, reused, flaky, truncated, rechecks } = summary;
  const counts = Object.entries({
    Total: total,
    Passed: passed,
    Failed: failed,
    Errors: errors - (summary.waiting ?? 0),
  });
  if (summary.waiting) counts.push(["Waiting for review", summary.waiting]);
  const spent = formatCost(spentOnReplies(summary));
  const judge =
    judge_cost.known + judge_cost.unknown > 0 ? `, and ${formatCost(judge_cost)} for the ${paidAside(summary)}` : "";
  const tokens = [summary.input_tokens, summary.output_tokens].map((sum) => formatMeasured(sum, formatCount));
  const scorers = pooledOverTurns(summary).map(
    ({ name, n, sum, of }) => `${name}: ${(sum / n).toFixed(3)} (${plural(n, of)})`,
  );
  const first = describeFirstToken(summary);
  const unequal = describeUnequalRepeats(summary);
  const figures: [string, string | false | undefined][] = [
    ["Cases", counts.map(([name, count]) => `${name} ${formatCount(count)}`).join(" | ")],
    ["Pass rate", describeWaiting(summary) ?? describeMean(summary.pass, formatPercent)],
    ["Corrected", corrected && withInterval(corrected.rate, describeLabelsUsed(corrected), corrected.interval)],
    ...passKToShow(summary).map(({ k, rate, interval }): [string, string] => [
      `pass^${k}`,
      withInterval(rate, `all of ${k} tries pass`, interval),
    ]),
    ["Macro F1", describeMacroF1(summary)],
    ["Repeats", unequal],
    ["Endings", describeEndings(summary)],
    [
      "Score",
      summary.score.sum !== summary.pass.sum && describeMean(settled(summary, "score"), (mean) => mean.toFixed(3)),
    ],
    ["Criteria", scorers.length > 1 && scorers.join(`\n${" ".repeat(LABEL_WIDTH)}`)],
    ["Flaky", repeat > 1 && `${plural(flaky.length, "case")} over ${unequal ? "up to " : ""}${repeat} repeats`],
    ["Cut off", truncated > 0 && `${plural(truncated, "reply", "replies")} reached the token cap`],
    ["Reused", reused > 0 && plural(reused, "stored reply", "stored replies")],
    ["Cost", `${spent}${judge}`],
    [
      "Rechecked",
      !!rechecks?.tries &&
        `${describeRechecks(summary)}, by ${plural(rechecks.tries, "extra try", "extra tries")} (cost: ${formatCost(rechecks.cost)})`,
    ],
    ["Also paid", summary.wasted_usd > 0 && `${formatTotalUsd(summary.wasted_usd)} for attempts that failed`],
    ["Tokens", summary.input_tokens.known > 0 && `${tokens[0]} in, ${tokens[1]} out`],
    ["Latency", latency.known > 0 && `${formatDuration(meanKnown(latency))} on average${first ? `, ${first}` : ""}`],
    ["Start", started_at],
    ["End", finished_at && `${finished_at} (${describeTimeTaken(header)})`],
  ];
  return figures.filter((figure): figure is [string, string] => Boolean(figure[1]));
}

function describeMean(moments: Moments, format: (value: number) => string): string | undefined {
  const mean = meanOf(moments);
  return mean === null ? undefined : withInterval(mean, plural(moments.n, "case"), meanInterval(moments), format);
}

/** "75.0% (20 cases; 95% interval 53.1% to 88.8%)" */
function withInterval(
  value: number,
  basis: string,
  interval: readonly number[] | null,
  format: (value: number) => string = formatPercent,
) {
  return `${format(value)} (${basis}${interval ? `; 95% interval ${formatRange(interval, format)}` : ""})`;
}

/** Several runs at a glance, one a line, in the order that they were asked for. */
async function comparisonText(runs: RunHeader[]): Promise<string> {
  const { terminalTable } = await import("./terminal-table.js");
  const names: ((run: RunHeader) => string)[] = [(run) => run.suite.name, (run) => run.model, (run) => run.template];
  const telling = names.filter((name) => new Set(runs.map(name)).size > 1);
  const k = sharedK(runs.map(({ summary }) => summary));
  const rows = runs.map((run) => {
    const { cost, latency } = run.summary;
    const pass = settled(run.summary);
    return [
      terminalText(telling.map((name) => name(run)).join(" · ") || run.started_at),
      describeTotals(run.summary) + (run.state === "complete" ? "" : ", unfinished"),
      formatPercent(meanOf(pass)),
      formatRange(meanInterval(pass), formatPercent),
      ...(k ? [formatPercent(passK(run.summary)[k - 1]?.rate ?? null)] : []),
      formatMeasured(cost, formatUsd),
      formatDuration(meanKnown(latency)),
    ];
  });
  const head = [
    "Run",
    "Cases",
    "Pass rate",
    "95% interval",
    ...(k ? [`pass^${k}`] : []),
    "Price of replies",
    "Latency",
  ];
  return terminalTable([head, ...rows], (column) => column > 1).join("\n");
}
