import { groupBy } from "../group-by.js";
import { meanInterval, separable } from "../statistics/intervals.js";
import { type Moments, meanKnown, meanOver, sumTotals } from "../summary.js";
import type { ChosenRun, Unit } from "./choose-runs.js";
import { type Entrant, labelOf } from "./entrants.js";
import type { Figures, LeaderboardRow, RunSlice } from "./leaderboard.js";

/** An entrant's results, before it is ranked. */
export interface Standing {
  entrant: Entrant;
  /** One set of units for each benchmark. */
  sets: ChosenRun[][];
  cells: (Figures | null)[];
  caveats: string[];
}

/**
 * Rows by average. Only those that answered the same cases as the best-covered entrant get a rank; the others follow
 * them, so that nobody wins by skipping what is hard.
 */
export function rankStandings(standings: Standing[]): LeaderboardRow[] {
  const entrants = standings.map(({ entrant }) => entrant);
  const entries = standings.map(({ entrant, sets, cells, caveats }) => {
    const { figures, moments } = figuresOf(sets);
    const label = labelOf(entrant, entrants);
    const row: LeaderboardRow = { model: entrant.model, label, rank: null, ...figures, tied_with: [], caveats, cells };
    return { row, moments, ...coverageOf(sets) };
  });
  type Entry = (typeof entries)[number];
  const wider = (a: Entry, b: Entry) =>
    a.breadth.map((size, at) => (b.breadth[at] as number) - size).find(Boolean) ?? 0;
  const better = ({ row: a }: Entry, { row: b }: Entry) => b.average - a.average || (a.label < b.label ? -1 : 1);
  const sharing = ({ cases }: Entry) => entries.filter((entry) => entry.cases === cases).length;
  const [widest] = entries.toSorted((a, b) => wider(a, b) || sharing(b) - sharing(a) || b.row.count - a.row.count);
  const ranked = entries.filter(({ cases }) => cases === widest?.cases).sort(better);
  const others = entries.filter((entry) => !ranked.includes(entry)).sort((a, b) => wider(a, b) || better(a, b));

  // Rows share a rank only if no two of them are separable. If ties chained, a long enough list would all be first.
  let first = 0;
  for (const [at, entry] of ranked.entries()) {
    const ties = ranked.filter((other) => other !== entry && !separable(entry.moments, other.moments));
    if (!ranked.slice(first, at).every((above) => ties.includes(above))) first = at;
    entry.row.rank = first + 1;
    entry.row.tied_with = ties.map(({ row }) => row.label);
  }
  for (const { row } of others) if (row.caveats.length === 0) row.caveats.push("other cases than the ranked rows");
  return [...ranked, ...others].map(({ row }) => row);
}

function coverageOf(sets: Standing["sets"]) {
  const units = sets.flat();
  const current = units.filter(({ changed }) => !changed);
  return {
    cases: JSON.stringify(units.map(({ run, subject, cases }) => [run.suite.name, subject, cases].join("\n")).sort()),
    /** Compared in this order: up to date, benchmarks, subjects that were run in full, subjects. */
    breadth: [
      Number(current.length === units.length),
      sets.length,
      units.filter(({ run }) => run.scope.kind === "full").length,
      units.length,
    ],
  };
}

/** The figures of several sets of units, in which each set weighs the same and, within a set, each case. */
export function figuresOf(sets: Unit[][]): { figures: Figures; moments: Moments } {
  const each = sets.map((units) => sumTotals(units.map(({ totals }) => totals)));
  const { score, errors, cost, latency } = sumTotals(each);
  const moments = equallyWeighted(each.map((totals) => totals.score));
  const figures = {
    average: meanOver(each, (totals) => totals.score.sum / totals.score.n),
    interval: meanInterval(moments),
    total: score.sum,
    count: score.n,
    pass_rate: meanOver(each, ({ pass }) => pass.sum / pass.n),
    errors,
    // A call that failed has no price, which must not make the price of the answered ones unknown.
    cost_per_case_usd: cost.unknown <= errors ? meanKnown(cost) : null,
    latency_ms: meanKnown(latency),
    runs: runsOf(sets.flat()),
  };
  return { figures, moments };
}

/**
 * The moments of one sample that says as much about the mean of these means as they do together. A small benchmark
 * carries as much weight as a large one, and so decides the width of the interval.
 */
function equallyWeighted(samples: Moments[]): Moments {
  if (samples.length === 1) return samples[0] as Moments;
  const mean = meanOver(samples, ({ n, sum }) => sum / n);
  const meanSquare = meanOver(samples, ({ n, squares }) => squares / n);
  const varianceOfMean =
    meanOver(samples, ({ n, sum, squares }) => (squares / n - (sum / n) ** 2) / n) / samples.length;
  const byWeights = samples.length / meanOver(samples, ({ n }) => 1 / n);
  const n = varianceOfMean > 1e-12 ? Math.min(byWeights, (meanSquare - mean ** 2) / varianceOfMean) : byWeights;
  return { n, sum: mean * n, squares: meanSquare * n };
}

function runsOf(units: Unit[]): RunSlice[] {
  return groupBy(units, ({ run }) => run.id).map((own) => {
    const [{ run, subject }] = own;
    return subject === undefined ? { id: run.id } : { id: run.id, subjects: own.flatMap((unit) => unit.subject ?? []) };
  });
}
