import { pairedInterval } from "./paired-difference.js";
import { pairedTest } from "./paired-test.js";

interface Question {
  span: number;
  maxDrop: number;
  alpha: number;
}

/**
 * How many more cases would show a drop past `maxDrop` to be real, or rule one out, if they behave like the cases so
 * far. Null when a million would not.
 */
export function casesToSettle(differences: number[], { span, maxDrop, alpha }: Question): number | null {
  const n = differences.length;
  const dropped = differences.reduce((sum, value) => sum + value, 0) / n < -maxDrop - 1e-9;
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
