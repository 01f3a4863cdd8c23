import betaQuantile from "@stdlib/stats-base-dists-beta-quantile";
import binomialCdf from "@stdlib/stats-base-dists-binomial-cdf";
import tCdf from "@stdlib/stats-base-dists-t-cdf";
import type { Interval } from "./intervals.js";

export interface PairedDifference extends PairedTest {
  /** Cases, not rows. */
  n: number;
  mean: number;
  /** 95%. */
  interval: Interval;
}

/** `differences` has one value per case; `span` is the most by which a case's score can change. */
export function pairedDifference(differences: number[], span = 1): PairedDifference | null {
  const n = differences.length;
  if (n === 0) return null;
  return { n, mean: meanOf(differences), interval: pairedInterval(differences, span), ...pairedTest(differences) };
}

/** The width of the scale from 0 to 1, widened to hold every score. */
export function spanOf(scores: number[]): number {
  return scores.reduce((a, b) => Math.max(a, b), 1) - scores.reduce((a, b) => Math.min(a, b), 0);
}

/**
 * Gaffke's bounds: quantiles of a randomly weighted mean of the differences and of one more case that changed by the
 * whole span. For 0/1 scores they leave out 0 exactly when McNemar's exact test rejects.
 * `copies` asks what the interval would be with that many times the cases. `tail` is the risk at each end.
 */
export function pairedInterval(differences: number[], span = 1, copies = 1, tail = 0.025): Interval {
  const counts = new Map<number, number>();
  for (const value of differences) counts.set(value, (counts.get(value) ?? 0) + copies);
  const mirrored = [...counts].map(([value, count]): Counted => [-value, count]);
  return [lowerBound([...counts], span, tail), -lowerBound(mirrored, span, tail)];
}

type Counted = [value: number, count: number];

function lowerBound(values: Counted[], span: number, tail: number): number {
  const all: Counted[] = [...values, [-span, 1]];
  let [low, high] = [-span, span];
  for (let step = 0; step < 22; step++) {
    const middle = (low + high) / 2;
    if (rulesOut(all, middle, tail)) low = middle;
    else high = middle;
  }
  return low;
}

/** With exponential weights, the sums above and below `mean` are each close to a gamma, so their ratio is a beta. */
function rulesOut(values: Counted[], mean: number, tail: number): boolean {
  const above = { sum: 0, squares: 0 };
  const below = { sum: 0, squares: 0 };
  for (const [value, count] of values) {
    const side = value > mean ? above : below;
    side.sum += count * Math.abs(value - mean);
    side.squares += count * (value - mean) ** 2;
  }
  if (above.sum <= below.sum) return false;
  const [scaleAbove, scaleBelow] = [above.squares / above.sum, below.squares / below.sum];
  return scaleBelow / (scaleAbove + scaleBelow) < betaQuantile(tail, above.sum / scaleAbove, below.sum / scaleBelow);
}

/**
 * How many more cases would show a drop past `maxDrop` to be real, or rule one out, if they behave like the cases so
 * far. Null when a million would not.
 */
export function casesToSettle(differences: number[], span: number, maxDrop: number, alpha: number): number | null {
  const n = differences.length;
  const dropped = meanOf(differences) < -maxDrop - 1e-9;
  const settles = (more: number) => {
    if (!dropped) return pairedInterval(differences, span, 1 + more / n)[0] >= -maxDrop;
    return pairedTest(differences, 1 + more / n).p < alpha;
  };
  let [tooFew, enough] = [0, 1_000_000];
  if (!settles(enough)) return null;
  while (enough - tooFew > 1) {
    const middle = Math.floor((tooFew + enough) / 2);
    if (settles(middle)) enough = middle;
    else tooFew = middle;
  }
  return enough;
}

interface PairedTest {
  /** Two-sided: how often an unchanged system would differ by as much. */
  p: number;
  test: "mcnemar" | "permutation" | "t";
}

/**
 * Exact wherever that is quick. `differences` has one value per case.
 * `copies` asks what the p-value would be with that many times the cases.
 */
export function pairedTest(differences: number[], copies = 1): PairedTest {
  const changes = differences.filter((value) => Math.abs(value) > NOISE);
  const size = Math.abs(changes[0] ?? 0);
  if (changes.every((value) => Math.abs(Math.abs(value) - size) <= NOISE)) {
    return { p: mcnemar(changes, copies), test: "mcnemar" };
  }
  if (copies === 1 && changes.length <= MOST_PERMUTED) return { p: permutation(changes), test: "permutation" };
  return { p: studentT(differences, copies), test: "t" };
}

const NOISE = 1e-9;
const MOST_PERMUTED = 16;

function mcnemar(changes: number[], copies: number): number {
  const gains = changes.filter((value) => value > 0).length;
  const fewer = Math.ceil(Math.min(gains, changes.length - gains) * copies);
  return changes.length === 0 ? 1 : Math.min(1, 2 * binomialCdf(fewer, Math.floor(changes.length * copies), 0.5));
}

function permutation(changes: number[]): number {
  const seen = Math.abs(changes.reduce((sum, value) => sum + value, 0)) - NOISE;
  const asExtreme = (at: number, sum: number): number => {
    const value = changes[at];
    if (value === undefined) return Number(Math.abs(sum) >= seen);
    return asExtreme(at + 1, sum + value) + asExtreme(at + 1, sum - value);
  };
  return asExtreme(0, 0) / 2 ** changes.length;
}

function studentT(differences: number[], copies: number): number {
  const n = differences.length;
  const mean = meanOf(differences);
  const variance = differences.reduce((sum, value) => sum + (value - mean) ** 2, 0) / (n - 1);
  return 2 * tCdf(-Math.abs(mean) / Math.sqrt(variance / (n * copies)), n * copies - 1);
}

const meanOf = (values: number[]) => values.reduce((sum, value) => sum + value, 0) / values.length;
