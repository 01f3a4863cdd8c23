import { isMeasurement, type RunHeader } from "../run.js";
import { plural } from "../wording.js";
import type { Leaderboard, LeaderboardGroup, LeaderboardRow, LeaderboardSort } from "./leaderboard.js";
import { rankStandings } from "./rank-standings.js";
import { type RatingGroup, ratingGroups } from "./rating-groups.js";
import { byBenchmark, bySubject, type Table } from "./standings.js";

export interface LeaderboardOptions {
  /** Across all benchmarks, when absent. */
  suite?: RunHeader["suite"];
  /** Rank on these subjects of the suite alone. */
  subjects?: string[];
  sort?: LeaderboardSort;
  /** The most rows in each group. */
  topN?: number;
}

/** Works from headers alone, given newest first, so its time does not depend on the number of cases. */
export function buildLeaderboard(headers: RunHeader[], options: LeaderboardOptions = {}): Leaderboard {
  const { suite = null, subjects, sort = "average", topN } = options;
  const belongs = ({ kind, name }: RunHeader["suite"]) =>
    suite ? kind === suite.kind && name === suite.name : kind === "benchmark";
  const candidates = headers.filter((header) => belongs(header.suite) && isMeasurement(header));
  const runs = candidates.filter(({ state }) => state === "complete");
  const unfinished = candidates.filter(({ state }) => state === "stopped" || state === "interrupted").length;

  const tables = suite
    ? ratingGroups(runs).map((group) => ({ ...group, ...bySubject(group, subjects) }))
    : across(runs);
  const groups = tables.map(({ label, source, columns, standings }): LeaderboardGroup => {
    const rows = rankStandings(standings);
    if (sort !== "average") rows.sort((a, b) => merit(b, sort) - merit(a, sort));
    return { label, source, columns, rows: rows.slice(0, topN) };
  });
  return {
    title: suite ? `${suite.name}${subjects ? `: ${subjects.join(", ")}` : ""}` : "All benchmarks",
    suite,
    sort,
    groups: groups.filter(({ rows }) => rows.length > 0),
    notes: unfinished > 0 ? [`Left out: ${plural(unfinished, "unfinished run")}.`] : [],
  };
}

/** The ids of the runs behind its figures. */
export function runsOn({ groups }: Leaderboard): Set<string> {
  return new Set(groups.flatMap(({ rows }) => rows.flatMap(({ runs }) => runs.map(({ id }) => id))));
}

/** Higher comes first. An unknown cost is not a low one. */
function merit(row: LeaderboardRow, sort: LeaderboardSort): number {
  return sort === "cost" ? -(row.cost_per_case_usd ?? Number.MAX_VALUE) : row[sort];
}

/** For each source, every benchmark as most entrants were rated on it; a benchmark's other ratings follow by themselves. */
function across(runs: RunHeader[]): (Table & Omit<RatingGroup, "runs">)[] {
  const main = new Map<string | null, [string, RatingGroup][]>([[null, []]]);
  const others: [string, RatingGroup][][] = [];
  const size = (group: RatingGroup) => new Set(group.runs.map(({ model }) => model)).size;
  for (const name of [...new Set(runs.map(({ suite }) => suite.name))].sort()) {
    for (const group of ratingGroups(runs.filter(({ suite }) => suite.name === name)).sort(
      (a, b) => size(b) - size(a),
    )) {
      const chosen = main.get(group.source) ?? [];
      if (chosen.some(([taken]) => taken === name)) others.push([[name, group]]);
      else main.set(group.source, [...chosen, [name, group]]);
    }
  }
  return [...main.values(), ...others].map((benchmarks) => ({
    label: benchmarks.map(([name, { label }]) => `${name}: ${label}`).join("; "),
    source: benchmarks[0]?.[1].source ?? null,
    ...byBenchmark(benchmarks),
  }));
}
