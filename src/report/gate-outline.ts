import type { CaseChange, GateResult, ScorerChange } from "../core/gate/gate-result.js";
import { describeLimits, describeTries } from "../core/gate/gate-wording.js";
import type { RunHeader } from "../core/run.js";
import {
  describeDifference,
  formatChange,
  formatCount,
  formatP,
  formatPercent,
  formatRange,
  formatScore,
  listSome,
  plural,
  runLabel,
} from "../core/wording.js";
import type { TextTable } from "./breakdown-text.js";

/** The gate's result, and the two runs that it compared. */
export interface GateReport extends GateResult {
  baseline: RunName;
  candidate: RunName;
}

/** One verdict on every model and prompt of a file. */
export interface GateReports extends Pick<GateResult, "ok" | "verdict" | "reasons"> {
  gates: GateReport[];
  /** Those that lack a baseline or a run, and so keep the gate from passing. */
  ungated: Ungated[];
}

export interface Ungated extends Pick<RunHeader, "suite" | "model" | "template"> {
  reason: string;
}

export type RunName = Pick<RunHeader, "id" | "suite" | "model" | "template" | "rater" | "started_at">;

export type Heading = Pick<GateOutline, "title" | "reasons">;

/** What every format of the gate's report says. `Table` cells and `facts` have been through `show`. */
interface GateOutline {
  title: string;
  reasons: string[];
  facts: string[];
  tables: Table[];
}

export type Table = TextTable & { title: string };

/** Makes text that is not ours safe for the format, on one line of at most `length` characters. */
type Show = (text: string, length: number) => string;

/** `among` is the number of gates that share the report, and its room. */
export function gateOutline(report: GateReport, show: Show, among = 1): GateOutline {
  const most = Math.ceil(MOST_ROWS / among);
  const table = <Item>(title: string, head: string[], items: Item[], cells: (item: Item) => string[]): Table => {
    const rest = items.length > most ? `…and ${formatCount(items.length - most)} more.` : undefined;
    return { title: `${title} (${formatCount(items.length)})`, head, rows: items.slice(0, most).map(cells), rest };
  };
  const { verdict, difference, casesNeeded, baseline, candidate } = report;
  const name = (text: string) => show(text, 80);
  const facts = [
    `Baseline: ${show(runLabel(baseline), 200)}${ranAt(baseline)}`,
    `Candidate: ${show(runLabel(candidate), 200)}${ranAt(candidate)}`,
    `Difference in score: ${difference ? describeDifference(difference) : "none, as no case was compared"}`,
  ];
  if (difference && difference.p < 0.05 && difference.interval[0] < 0 && difference.interval[1] > 0) {
    facts.push("These cases did change. The interval is wider, as it allows for large changes in cases not tested.");
  }
  if (casesNeeded !== null) facts.push(`About ${plural(casesNeeded, "more case")} like these would settle it.`);
  for (const [label, key] of LISTS) {
    const ids = report[key];
    if (ids.length > 0) facts.push(`${label} (${formatCount(ids.length)}): ${listSome(ids.map(name), most)}`);
  }
  facts.push(...describeLimits(report), ...report.notes.map((note) => show(note, 600)));

  const change = (one: CaseChange) => [name(one.name), passRate(one.baseline), passRate(one.candidate)];
  const failure = (one: CaseChange) => [...change(one), show(one.reason ?? "", 200)];
  const head = ["Case", "Baseline", "Candidate"];
  const scorerHead = ["Scorer", "Cases", "Baseline", "Candidate", "Change", "95% interval", "p", "Status"];
  const rare = [
    table("Must-pass cases failed", [...head, "Why"], report.mustPassFailed, failure),
    table("Collapsed", ["Name", "Kind", "Cases", "Baseline", "Candidate"], report.collapsed, (one) => [
      ...[name(one.name), one.kind, formatCount(one.cases)],
      ...[formatScore(one.baseline), formatScore(one.candidate)],
    ]),
  ];
  const tables = [
    table("Scorers", scorerHead, report.scorers, (one) => [name(one.scorer), ...scorerCells(one)]),
    ...rare.filter(({ rows }) => rows.length > 0),
    report.broken.some(({ tries }) => tries !== undefined)
      ? table("Broken", [...head, "Asked again", "Why"], report.broken, (one) =>
          failure(one).toSpliced(3, 0, describeTries(one)),
        )
      : table("Broken", [...head, "Why"], report.broken, failure),
    table("Fixed", head, report.fixed, change),
    table("Worst tags", ["Tag", "Cases", "Broken", "Baseline", "Candidate", "Change"], report.worstTags, (tag) => [
      name(tag.tag),
      ...[tag.cases, tag.broken].map(formatCount),
      ...[formatScore(tag.baseline), formatScore(tag.candidate), formatChange(-tag.drop)],
    ]),
  ];
  // One gate's title must not read as the verdict on all of them.
  const title = `${among > 1 ? `${show(runLabel(candidate), 200)}:` : "Gate"} ${WORDS[verdict]}`;
  return { title, reasons: report.reasons.map((reason) => show(reason, 600)), facts, tables };
}

/** One pair is reported by itself, with nothing around it. */
export function onlyGate({ gates, ungated }: GateReports): GateReport | undefined {
  return gates.length === 1 && ungated.length === 0 ? gates[0] : undefined;
}

/** The verdict on them all, with a line for each model and prompt. */
export function overallOutline({ verdict, reasons, gates, ungated }: GateReports, show: Show): Heading {
  const passed = gates.filter(({ ok }) => ok);
  const count = `${formatCount(passed.length)} of ${formatCount(gates.length + ungated.length)} passed`;
  const lines = [...reasons, ...passed.map(({ candidate }) => `${runLabel(candidate)}: Passed.`)];
  return { title: `Gate ${WORDS[verdict]}: ${count}`, reasons: lines.map((line) => show(line, 600)) };
}

const WORDS = { pass: "passed", fail: "failed", inconclusive: "inconclusive" };

const LISTS = [
  ["Added", "added"],
  ["Removed", "removed"],
  ["Edited", "edited"],
  ["Unanswered", "unanswered"],
  ["Flaky", "flaky"],
] as const;

/** Keeps the Markdown within the size of a GitHub comment. The JSON has every case. */
const MOST_ROWS = 25;

function scorerCells({ baseline, candidate, drop, difference, status }: ScorerChange): string[] {
  const means = [formatCount(difference?.n ?? 0), formatScore(baseline), formatScore(candidate)];
  if (!difference) return [...means, "–", "–", "–", status];
  const p = formatP(difference.p).replace(/^p (= )?/, "");
  return [...means, formatChange(-drop), formatRange(difference.interval, formatChange), p, status];
}

function passRate(share: number | null): string {
  if (share === null) return "–";
  return share === 1 ? "passed" : share === 0 ? "failed" : `${formatPercent(share)} passed`;
}

function ranAt({ started_at }: RunName): string {
  const time = /^(\d{4}-\d\d-\d\d)T(\d\d:\d\d)/.exec(started_at);
  return time ? `, run ${time[1]} ${time[2]} UTC` : "";
}
