import { whyNotPassed } from "../core/browse/causes.js";
import { failingExchange } from "../core/browse/conversations.js";
import { titleOf } from "../core/case-title.js";
import { describeRecheck, describeRechecks } from "../core/gate/gate-wording.js";
import { inCaseOrder, type RunHeader, type StreamedRun } from "../core/run.js";
import { meanInterval } from "../core/statistics/intervals.js";
import { passKToShow } from "../core/statistics/pass-k.js";
import { meanOf, settled, spentInAll } from "../core/summary.js";
import {
  clip,
  describeTotals,
  describeUnequalRepeats,
  describeUnfinished,
  formatCost,
  formatCount,
  formatMeasured,
  formatPercent,
  formatRange,
  formatScore,
  formatUsd,
  listSome,
  plural,
  runLabel,
} from "../core/wording.js";
import { breakdownTables, describeMacroF1 } from "./breakdown-text.js";

/** A summary of runs and their first failures, short enough for a comment on a pull request. */
export async function* markdownReport(runs: StreamedRun[]): AsyncIterable<string> {
  yield "## EvalLens results\n\n";
  const summaries = runs.map(({ header }) => summaryRow(header, runs.length > 1));
  yield markdownTable(["Run", "Result", "Score", "95% interval", "Cost"], summaries);
  const repeated = runs.filter(({ header }) => header.summary.repeats).map(({ header }) => repeatsRow(header));
  if (repeated.length > 0)
    yield `\n${markdownTable(["Run", "Pass rate", "All of k tries pass (95% interval)"], repeated)}`;
  for (const run of runs) {
    const { header } = run;
    const { flaky, failed, errors } = header.summary;
    const unfinished = describeUnfinished(header);
    const most = 2 * Math.ceil(10 / runs.length);
    const tables = breakdownTables(header.summary, most, (name) => literal(name, 60));
    if (!unfinished && failed + errors + tables.length === 0) continue;
    yield `\n### ${literal(runLabel(header))}\n`;
    if (unfinished) yield `\n${literal(unfinished, 400)}\n`;
    if (header.summary.confusion) yield `\nMacro F1: ${describeMacroF1(header.summary)}.\n`;
    for (const { head, rows, rest } of tables) yield `\n${markdownTable(head, rows)}${rest ? `\n${rest}.\n` : ""}`;
    if (flaky.length > 0) yield `\nFlaky: ${listSome(flaky.map((id) => literal(id)))}.\n`;
    if (header.summary.rechecks?.tries)
      yield `\nWorse than the baseline, and asked again: ${describeRechecks(header.summary)}.\n`;
    if (failed + errors > 0) yield* failures(run, Math.ceil(MOST_FAILURES / runs.length));
  }
}

/** GitHub refuses a comment of over 65,536 characters. */
const MOST_FAILURES = 50;

function summaryRow(header: RunHeader, isCompared: boolean): string[] {
  const { summary, state } = header;
  const score = settled(summary, "score");
  const spent = spentInAll([summary]);
  return [
    literal(runLabel(header)),
    `${describeTotals(summary)}${state === "complete" ? "" : ", **unfinished**"}`,
    formatScore(meanOf(score)),
    formatRange(meanInterval(score), formatScore),
    isCompared ? formatMeasured(spent, formatUsd) : formatCost(spent),
  ];
}

function repeatsRow(header: RunHeader): string[] {
  const { summary } = header;
  const figures = passKToShow(summary).map(
    ({ k, rate, interval }) =>
      `pass^${k} ${formatPercent(rate)}${interval ? ` (${formatRange(interval, formatPercent)})` : ""}`,
  );
  return [
    literal(runLabel(header)),
    `${formatPercent(meanOf(settled(summary)))} of ${plural(summary.pass.n, "case")}`,
    [...figures, describeUnequalRepeats(summary)].filter(Boolean).join("; "),
  ];
}

async function* failures({ header, rows }: StreamedRun, most: number): AsyncIterable<string> {
  const all: { index: number; repeat: number; cells: string[] }[] = [];
  for await (const row of rows()) {
    if (row.status === "passed") continue;
    const name = `${literal(titleOf(row), 120)}${header.repeat > 1 ? ` (repeat ${row.repeat + 1})` : ""}`;
    const cells = [
      name,
      row.status,
      literal([describeRecheck(row) ?? [], whyNotPassed(row)].flat().join(". ")),
      literal(failingExchange(row).reply),
    ];
    all.push({ index: row.index, repeat: row.repeat, cells });
  }
  const shown = all.sort(inCaseOrder).slice(0, most);
  const table = shown.map(({ cells }) => cells);
  yield `\n${markdownTable(["Case", "Status", "Why", "Reply"], table)}`;
  if (all.length > most) yield `\nThe first ${formatCount(most)} of ${plural(all.length, "failure")}.\n`;
}

/**
 * Text that is not ours, on one line. Only a code span keeps it from becoming HTML, a link or an @mention: GitHub finds
 * mentions after it has resolved escapes.
 */
export function literal(text: string, length = 200): string {
  const line = oneLine(text, length);
  if (line === "") return "";
  const fence = "`".repeat(Math.max(0, ...(line.match(/`+/g) ?? []).map((run) => run.length)) + 1);
  return fence.length > 1 ? `${fence} ${line} ${fence}` : `${fence}${line}${fence}`;
}

export function oneLine(text: string, length: number): string {
  return clip(text, length)
    .replace(/[\s\p{Cc}\p{Bidi_Control}]+/gu, " ")
    .trim();
}

/** Cells are Markdown. A pipe ends a cell even within a code span, unless it is escaped. */
export function markdownTable(head: string[], rows: string[][]): string {
  const line = (cells: string[]) => `| ${cells.map(escapePipes).join(" | ")} |\n`;
  return [head, head.map(() => "---"), ...rows].map(line).join("");
}

/** Renderers disagree on a backslash before an escaped pipe, so a space parts them. */
function escapePipes(cell: string): string {
  return cell.replaceAll("\\|", "\\ |").replaceAll("|", "\\|");
}
