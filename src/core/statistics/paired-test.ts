import binomialCdf from "@stdlib/stats-base-dists-binomial-cdf";
import tCdf from "@stdlib/stats-base-dists-t-cdf";

export interface PairedTest {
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
  const mean = differences.reduce((sum, value) => sum + value, 0) / n;
  const variance = differences.reduce((sum, value) => sum + (value - mean) ** 2, 0) / (n - 1);
  return 2 * tCdf(-Math.abs(mean) / Math.sqrt(variance / (n * copies)), n * copies - 1);
}
