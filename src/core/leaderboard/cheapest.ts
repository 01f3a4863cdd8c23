import { pairedInterval, pairedTest, spanOf } from "../statistics/paired-difference.js";
import { meanOver } from "../summary.js";
import { shouldYield, yieldToEventLoop } from "../time-slice.js";
import { formatCostPerThousand, formatPercent, listSome, plural } from "../wording.js";
import type { Cheapest, LeaderboardRow } from "./leaderboard.js";

type Contender = Pick<LeaderboardRow, "label" | "average" | "interval" | "errors" | "cost_per_case_usd">;

/** By benchmark, and then by case. Null for a case whose call failed, which says nothing of the model. */
export type CaseScores = Map<string, Map<string, number | null>>;

/** The chance of naming a model that is more than the margin behind, and likewise of calling an equal one worse. */
const RISK = 0.05;

/**
 * The cheapest of these rows that is at most `margin` behind the best. A gap that the test fails to find is not
 * enough, or a few cases would always name the cheapest: the paired interval must rule a larger gap out. It must do so
 * against every row that may be the best, since the highest average may be luck, and the risk is shared among the rows.
 */
export async function findCheapest<Row extends Contender>(
  rows: Row[],
  margin: number,
  scoresOf: (row: Row) => Promise<CaseScores>,
): Promise<Cheapest> {
  const [best, ...rest] = rows.toSorted((a, b) => b.average - a.average) as [Row, ...Row[]];
  const read = new Map<Row, CaseScores>();
  const pair = async (first: Row, second: Row) => {
    for (const row of [first, second]) if (!read.has(row)) read.set(row, await scoresOf(row));
    if (shouldYield()) await yieldToEventLoop();
    return differences(read.get(first) as CaseScores, read.get(second) as CaseScores);
  };
  const isWorse = async (row: Row) => {
    if (best.average - row.average <= margin) return false;
    if (isFarBehind(row, best)) return true;
    const { values } = await pair(best, row);
    const lead = meanOver(values, (value) => value);
    // Any pair of rows could have been the best and this one.
    return lead > margin && pairedTest(values).p < RISK / ((rows.length * (rows.length - 1)) / 2);
  };
  const worse: Row[] = [];
  for (const row of rest) if (await isWorse(row)) worse.push(row);
  const left = [best, ...rest].filter((row) => !worse.includes(row));

  /** The most by which it may trail any other. Once that is past `enough`, no more are looked at. */
  const gapOf = async (row: Row, enough = Number.POSITIVE_INFINITY) => {
    let most = { gap: 0, rival: best };
    for (const rival of left.filter((other) => other !== row)) {
      const { values, span } = await pair(row, rival);
      const gap = -pairedInterval(values, span, 1, RISK / rows.length)[0];
      if (gap > most.gap) most = { gap, rival };
      if (gap > enough) break;
    }
    return most;
  };
  const priced = left.filter(({ cost_per_case_usd: usd }) => usd !== null);
  const [first, ...dearer] = priced.sort((a, b) => Number(a.cost_per_case_usd) - Number(b.cost_per_case_usd));
  const unpriced = left.filter((row) => !priced.includes(row));
  const facts = { best: best.label, margin, worse: labelsOf(worse), unpriced: labelsOf(unpriced) };
  const within = `${margin > 0 ? `within ${points(margin)} of` : "as good as"} the best`;
  const others = [
    priced.length > 0 && unpriced.length > 0 && `Not shown to be worse, at an unknown cost: ${namesOf(unpriced)}.`,
    worse.length > 0 && `Worse than ${best.label}, case by case: ${namesOf(worse)}.`,
  ].filter((line) => line !== false);
  const answer = (model: Row | null, headline: string, ...details: string[]): Cheapest => ({
    verdict: model ? "found" : "cannot_tell",
    model: model?.label ?? null,
    ...facts,
    headline,
    details: [...details, ...others],
  });

  if (left.length === 1) return answer(best, `${best.label} is the best, beyond chance.`, `It ${scored(best)}.`);
  if (!first) {
    const close = `${best.label} scored highest. Not shown to be worse: ${namesOf(unpriced.slice(1))}.`;
    return answer(null, "The data cannot tell which is cheapest, since the costs are unknown.", close);
  }
  const { gap, rival } = await gapOf(first);
  const top = first === best ? "No model scored higher." : `The best, ${best.label}, ${scored(best)}.`;
  if (gap <= margin) {
    const among = unpriced.length > 0 ? " of known cost" : "";
    return answer(
      first,
      `${first.label} is the cheapest model${among} that is ${within}.`,
      `It ${scored(first)}. ${top}`,
    );
  }
  const details = [
    `${first.label} is the cheapest that is not shown to be worse. It ${scored(first)}. ${top}`,
    `For all that these cases show, it may be up to ${points(gap)} behind ${rival.label}.`,
  ];
  for (const row of dearer) {
    if ((await gapOf(row, margin)).gap > margin) continue;
    details.push(`The safe choice is ${row.label}, which is ${within}.`);
    break;
  }
  return answer(null, `The data cannot tell which is the cheapest model that is ${within}.`, ...details);
}

/** By five standard errors, however the cases pair, so that its rows need not be read. */
function isFarBehind(row: Contender, best: Contender): boolean {
  if (!row.interval || !best.interval || row.errors > 0) return false;
  return best.average - row.average > 2.5 * (row.interval[1] - row.average + best.average - best.interval[0]);
}

/**
 * First less second on the cases that both have, scaled so that each benchmark weighs the same. A failed call never
 * helps the first: its own scores 0, and the second's takes the case out.
 */
function differences(first: CaseScores, second: CaseScores): { values: number[]; span: number } {
  const each = [...first].map(([benchmark, cases]) => {
    const theirs = second.get(benchmark);
    const values: number[] = [];
    for (const [id, score] of cases) {
      const other = theirs?.get(id);
      if (typeof other === "number") values.push((score ?? 0) - other);
    }
    return { values, span: spanOf([...cases.values(), ...(theirs?.values() ?? [])].map(Number)) };
  });
  if (each.some(({ values }) => values.length === 0)) return { values: [], span: 1 };
  const share = meanOver(each, ({ values }) => values.length);
  return {
    values: each.flatMap(({ values }) => values.map((value) => value * (share / values.length))),
    span: Math.max(...each.map(({ values, span }) => span * (share / values.length))),
  };
}

const labelsOf = (rows: Contender[]) => rows.map(({ label }) => label);

/** Of a hundred, rounded up, as befits a bound. */
const points = (share: number) => plural(Math.ceil(share * 1000 - 1e-6) / 10, "point");

const namesOf = (rows: Contender[]) => (rows.length > 4 ? plural(rows.length, "model") : listSome(labelsOf(rows)));

function scored({ average, cost_per_case_usd: usd }: Contender): string {
  const price = usd === null ? "at an unknown cost" : `for ${formatCostPerThousand(usd)} per 1,000 cases`;
  return `scored ${formatPercent(average)} ${usd === 0 ? "at no cost" : price}`;
}
