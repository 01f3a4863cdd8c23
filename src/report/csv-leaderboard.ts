import type { Leaderboard, LeaderboardRow } from "../core/leaderboard/leaderboard.js";
import { CSV_START, type CsvCell, csvLine } from "./csv-text.js";

/** A record for each entrant, ending in its average for each subject or benchmark. */
export function leaderboardCsv({ groups }: Leaderboard): string {
  const breakdown = [...new Set(groups.flatMap(({ columns }) => columns))];
  const records = groups.flatMap(({ label, columns, rows }) =>
    rows.map((row) => [
      ...Object.values(COLUMNS).map((cell) => cell(row)),
      label,
      ...breakdown.map((name) => row.cells[columns.indexOf(name)]?.average),
    ]),
  );
  return CSV_START + [[...Object.keys(COLUMNS), "group", ...breakdown], ...records].map(csvLine).join("");
}

const COLUMNS: Record<string, (row: LeaderboardRow) => CsvCell> = {
  rank: (row) => row.rank,
  model: (row) => row.label,
  average: (row) => row.average,
  total: (row) => row.total,
  count: (row) => row.count,
  interval_low: (row) => row.interval?.[0],
  interval_high: (row) => row.interval?.[1],
  pass_rate: (row) => row.pass_rate,
  errors: (row) => row.errors,
  cost_per_case_usd: (row) => row.cost_per_case_usd,
  latency_ms: (row) => row.latency_ms,
  tied_with: (row) => row.tied_with.join(", "),
  caveats: (row) => row.caveats.join(", "),
};
