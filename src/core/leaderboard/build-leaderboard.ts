import { isMeasurement, type RunHeader } from "../run.js";
import { formatCount, plural } from "../wording.js";
import { chooseRuns } from "./choose-runs.js";
import type { Leaderboard, LeaderboardGroup, LeaderboardRow, LeaderboardSort } from "./leaderboard.js";
import { figuresOf, rankStandings, type Standing } from "./rank-standings.js";

export interface LeaderboardOptions {
  /** Across all benchmarks, when absent. */
  suite?: RunHeader["suite"];
  /** Rank on these subjects of the suite alone. */
  subjects?: string[];
  sort?: LeaderboardSort;
}

/** Works from headers alone, given newest first, so its time does not depend on the number of cases. */
export function buildLeaderboard(headers: RunHeader[], options: LeaderboardOptions = {}): Leaderboard {
  const { suite = null, subjects, sort = "average" } = options;
  const belongs = ({ kind, name }: RunHeader["suite"]) =>
    suite ? kind === suite.kind && name === suite.name : kind === "benchmark";
  const candidates = headers.filter((header) => belongs(header.suite) && isMeasurement(header));
  const complete = candidates.filter(({ state }) => state === "complete");
  const runs = complete.filter(({ summary }) => !summary.waiting);
  const waiting = complete.length - runs.length;
  const unfinished = candidates.filter(({ state }) => state === "stopped" || state === "interrupted").length;

  const tables = suite
    ? ratingGroups(runs).map((group) => ({ ...group, ...bySubject(group, subjects) }))
    : across(runs);
  const groups = tables.map(({ label, source, columns, standings }): LeaderboardGroup => {
    const rows = rankStandings(standings);
    if (sort !== "average") rows.sort((a, b) => merit(b, sort) - merit(a, sort));
    return { label, source, columns, rows };
  });
  return {
    title: suite ? `${suite.name}${subjects ? `: ${subjects.join(", ")}` : ""}` : "All benchmarks",
    suite,
    sort,
    groups: groups.filter(({ rows }) => rows.length > 0),
    notes: [
      ...(unfinished > 0 ? [`Left out: ${plural(unfinished, "unfinished run")}.`] : []),
      ...(waiting > 0 ? [`Left out: ${plural(waiting, "run")} with replies that wait for review.`] : []),
    ],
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
    const groups = ratingGroups(runs.filter(({ suite }) => suite.name === name));
    for (const group of groups.sort((a, b) => size(b) - size(a))) {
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

/** Runs of one suite whose scores mean the same thing. */
interface RatingGroup {
  label: string;
  source: string | null;
  /** Newest first. */
  runs: RunHeader[];
}

/** Splits one suite's runs by who rated them and how. EvalLens's own come first, and then the most recently used. */
function ratingGroups(newestFirst: RunHeader[]): RatingGroup[] {
  const byKey = (run: RunHeader) => !run.source && run.suite.kind === "benchmark" && run.rater === null;
  const anyRated = newestFirst.some((run) => !run.source && run.rater !== null);
  const labels = new Map<string, string | null>();
  for (const run of newestFirst) if (!anyRated || !byKey(run)) labels.set(labelOf(run), run.source ?? null);
  return [...labels]
    .map(([label, source]) => ({
      label,
      source,
      // Subjects that are scored by their key count the same under every template and rater.
      runs: newestFirst.filter((run) => labelOf(run) === label || (source === null && byKey(run))),
    }))
    .sort((a, b) => Number(a.source !== null) - Number(b.source !== null));
}

function labelOf({ suite, template, rater, source }: RunHeader): string {
  if (source) return `From ${source} (${template})${rater ? `, rated by ${rater}` : ""}`;
  if (rater === null) return "Scored without a rater";
  // A test file's `template` is a prompt variant, which competes with the others.
  return suite.kind === "file" ? `Rated by ${rater}` : `Template ${template}, rated by ${rater}`;
}

interface Table {
  columns: string[];
  standings: Standing[];
}

/** One suite, with a column for each subject. */
function bySubject({ runs }: RatingGroup, subjects?: string[]): Table {
  const chosen = chooseRuns(runs, subjects);
  const all = chosen.flatMap(({ units }) => units);
  const columns = [...new Set(all.flatMap(({ run, subject }) => subject ?? Object.keys(run.summary.subjects)))].sort();
  const mostCases = new Map<string | undefined, number>();
  for (const { subject, totals } of all) mostCases.set(subject, Math.max(mostCases.get(subject) ?? 0, totals.score.n));

  const standings = chosen.map(({ entrant, units }) => {
    const cells = columns.map((subject) => {
      const run = units.find((unit) => (unit.subject ?? subject) === subject)?.run;
      const totals = run && Object.hasOwn(run.summary.subjects, subject) && run.summary.subjects[subject];
      return totals ? figuresOf([[{ run, subject, totals }]]).figures : null;
    });
    const covered = cells.filter(Boolean).length;
    const lost = units.reduce((sum, { totals }) => sum + totals.transport_errors, 0);
    const caveats = [
      covered < columns.length && `${formatCount(covered)} of ${plural(columns.length, "subject")}`,
      units.some(({ run }) => run.scope.kind === "sample") && "a sample",
      units.some(({ run }) => run.scope.kind === "shard") && "one shard",
      units.some(({ changed }) => changed === "cases") && "the cases have changed since",
      units.some(({ changed }) => changed === "prompts") && "other prompts than the latest run",
      units.some(({ otherSystemPrompt }) => otherSystemPrompt) && "another system prompt than the latest run",
      units.some(({ run, subject, totals }) => run.source && totals.score.n !== mostCases.get(subject)) &&
        "fewer cases",
      units.some(({ run }) => run.summary.truncated > 0) && "some replies were cut off by the token cap",
      lost > 0 && `${plural(lost, "failed call")} scored 0`,
    ];
    return { entrant, sets: [units], cells, caveats: caveats.filter((caveat) => caveat !== false) };
  });
  return { columns, standings };
}

/** Several benchmarks, with a column for each. */
function byBenchmark(benchmarks: [name: string, group: RatingGroup][]): Table {
  const merged = new Map<string, Standing>();
  for (const [column, [name, group]] of benchmarks.entries()) {
    for (const { entrant, sets, caveats } of bySubject(group).standings) {
      const standing = merged.get(entrant.key) ?? { entrant, sets: [], cells: benchmarks.map(() => null), caveats: [] };
      standing.sets.push(...sets);
      standing.cells[column] = figuresOf(sets).figures;
      standing.caveats.push(...caveats.map((caveat) => `${name}: ${caveat}`));
      merged.set(entrant.key, standing);
    }
  }
  for (const { sets, caveats } of merged.values()) {
    if (sets.length < benchmarks.length) caveats.unshift(`${sets.length} of ${benchmarks.length} benchmarks`);
  }
  return { columns: benchmarks.map(([name]) => name), standings: [...merged.values()] };
}
