import type { PairedDifference } from "../statistics/paired-difference.js";
import { plural } from "../wording.js";

/** "-0.167 (95% interval -0.641 to +0.410, p = 1.00, 6 cases)" */
export function describeDifference({ mean, interval: [low, high], p, n }: PairedDifference): string {
  return `${formatChange(mean)} (95% interval ${formatChange(low)} to ${formatChange(high)}, ${formatP(p)}, ${plural(n, "case")})`;
}

/** Three decimals, or as many as it takes to tell `value` from the figure that it is compared with. */
export function formatScore(value: number | null, unlike = 0): string {
  if (value === null) return "–";
  const gap = Math.abs(value - unlike);
  return value.toFixed(gap < 1e-9 ? 3 : Math.max(3, Math.ceil(-Math.log10(gap)))).replace(/^-(?=[0.]+$)/, "");
}

export function formatChange(change: number): string {
  return `${change > 1e-9 ? "+" : ""}${formatScore(change)}`;
}

export function formatP(p: number): string {
  return p < 0.001 ? "p < 0.001" : `p = ${p.toFixed(3)}`;
}

/** The first few, and how many more there are. */
export function listSome(names: string[], most = 5): string {
  const rest = names.length > most ? ` and ${plural(names.length - most, "other")}` : "";
  return `${names.slice(0, most).join(", ")}${rest}`;
}
