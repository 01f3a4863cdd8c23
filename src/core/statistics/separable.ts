import type { Moments } from "../summary.js";
import { meanInterval } from "./intervals.js";

/** Whether the 95% interval for the difference of two unpaired means (Newcombe's) leaves out 0. */
export function separable(a: Moments, b: Moments): boolean {
  const [ahead, behind] = a.sum / a.n >= b.sum / b.n ? [a, b] : [b, a];
  const low = meanInterval(ahead)?.[0];
  const high = meanInterval(behind)?.[1];
  if (low === undefined || high === undefined) return false;
  const [top, bottom] = [ahead.sum / ahead.n, behind.sum / behind.n];
  return top - bottom > Math.hypot(top - low, high - bottom);
}
