import {
  type Figures,
  formatRank,
  type Leaderboard,
  type LeaderboardGroup,
  type LeaderboardRow,
} from "../core/leaderboard/leaderboard.js";
import { formatCostPerThousand, formatCount, formatDuration, formatPercent, terminalText } from "../core/wording.js";
import { terminalTable } from "./terminal-table.js";

/** For each group, its answer, its ranking and then its breakdown by subject or benchmark. */
export function leaderboardText({ title, suite, groups }: Leaderboard): string {
  const parts = groups.flatMap((group) => [
    terminalText([title, ...(suite ? [group.label] : group.label.split("; "))].join("\n")),
    ...(group.cheapest ? [terminalText([group.cheapest.headline, ...group.cheapest.details].join("\n"))] : []),
    ranking(group.rows),
    ...remarks(group.rows),
    ...(group.columns.length > 1 ? [breakdown(group, suite ? "Subject" : "Benchmark")] : []),
  ]);
  return parts.join("\n\n");
}

function ranking(rows: LeaderboardRow[]): string {
  const columns: [string, (row: LeaderboardRow) => string | null][] = [
    ["Rank", (row) => formatRank(row, rows)],
    ["Model", (row) => row.label],
    ["Average", (row) => row.average.toFixed(4)],
    ["95% interval", ({ interval }) => interval?.map((end) => end.toFixed(3)).join("–") ?? null],
    ["Pass rate", (row) => formatPercent(row.pass_rate)],
    ["Total", (row) => String(Number(row.total.toFixed(2)))],
    ["Count", (row) => formatCount(row.count)],
    ["Errors", (row) => (row.errors > 0 ? formatCount(row.errors) : null)],
    ["Cost per 1,000", ({ cost_per_case_usd: usd }) => (usd === null ? null : formatCostPerThousand(usd))],
    ["Latency", ({ latency_ms: ms }) => (ms === null ? null : formatDuration(ms))],
  ];
  const filled = columns.filter(([, cell]) => rows.some((row) => cell(row) !== null));
  return table([filled.map(([head]) => head), ...rows.map((row) => filled.map(([, cell]) => cell(row) ?? "–"))], 1);
}

function remarks(rows: LeaderboardRow[]): string[] {
  const lines = rows.flatMap((row, at) => {
    // A tie is told once, and only where the ranks that are shown do not tell it.
    const told = rows.filter((other, place) => place > at || other.rank === row.rank).map(({ label }) => label);
    const untold = row.tied_with.filter((label) => !told.includes(label));
    const ties = untold.length > 0 ? [`also tied with ${untold.join(", ")}`] : [];
    const said = [...(row.rank === null ? ["not ranked"] : []), ...row.caveats, ...ties];
    return said.length > 0 ? `${row.label}: ${said.join("; ")}.` : [];
  });
  if (rows.some(({ tied_with }) => tied_with.length > 0))
    lines.unshift("Tied (=) means that the data cannot separate them.");
  return lines.length > 0 ? [terminalText(lines.join("\n"))] : [];
}

function breakdown({ columns, rows }: LeaderboardGroup, heading: string): string {
  const cell = (figures?: Figures | null) =>
    figures ? `${figures.average.toFixed(2)} (${formatCount(figures.count)})` : "–";
  // Long names side by side would be wider than any terminal.
  const short = rows.reduce((width, { label }) => width + label.length, 0) <= 70;
  const key = short ? [] : rows.map(({ label }, at) => terminalText(`[${at + 1}] ${label}`));
  const heads = [heading, ...rows.map(({ label }, at) => (short ? label : `[${at + 1}]`))];
  const lines = columns.map((name, at) => [name, ...rows.map(({ cells }) => cell(cells[at]))]);
  return [...key, table([heads, ...lines], 0)].join("\n");
}

/** With no borders. Every column but that of the names is aligned right. */
function table(lines: string[][], names: number): string {
  const safe = lines.map((line) => line.map(terminalText));
  return terminalTable(safe, (column) => column !== names).join("\n");
}
