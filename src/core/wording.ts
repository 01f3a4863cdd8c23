import type { RunHeader } from "./run.js";
import type { Measured, Totals } from "./summary.js";

/** "1 of 4 passed, 3 errors": the one sentence that every front uses for a run. */
export function describeTotals({ passed, total, errors }: Pick<Totals, "passed" | "total" | "errors">): string {
  return `${formatCount(passed)} of ${formatCount(total)} passed${errors > 0 ? `, ${plural(errors, "error")}` : ""}`;
}

export function plural(count: number, noun: string, nouns = `${noun}s`): string {
  return `${formatCount(count)} ${count === 1 ? noun : nouns}`;
}

export function formatCount(count: number): string {
  // Intl takes 10 ms and more to start, which a one-case run would notice.
  return String(count).replace(/\B(?=(\d{3})+$)/g, ",");
}

/** Never rounds to 0% or 100% what is not exactly that. */
export function formatPercent(share: number | null): string {
  if (share === null) return "–";
  const shown = share > 0 && share < 1 ? Math.min(Math.max(share, 0.001), 0.999) : share;
  return `${(shown * 100).toFixed(1)}%`;
}

export function formatUsd(usd: number | null): string {
  if (usd === null) return "unknown";
  if (usd === 0) return "$0";
  if (usd >= 0.1) return `$${usd.toFixed(2)}`;
  return `$${usd.toFixed(Math.min(12, 1 - Math.floor(Math.log10(usd))))}`;
}

/** A sum with gaps is only a lower bound, and says so. */
export function formatMeasured({ sum, known, unknown }: Measured, format: (sum: number) => string): string {
  if (unknown === 0) return format(sum);
  return known === 0 ? "unknown" : `at least ${format(sum)} (${formatCount(unknown)} unknown)`;
}

export function formatDuration(ms: number | null): string {
  if (ms === null) return "unknown";
  if (ms < 999.5) return `${Math.round(ms)} ms`;
  if (ms < 59_950) return `${(ms / 1000).toFixed(1)} s`;
  const seconds = Math.round(ms / 1000);
  if (seconds < 3600) return `${Math.floor(seconds / 60)} min ${seconds % 60} s`;
  return `${Math.floor(seconds / 3600)} h ${Math.floor((seconds % 3600) / 60)} min`;
}

/** How long a run took. A resumed run's earlier attempts, and the pause, are no part of that. */
export function describeTimeTaken({ started_at, resumed_at, finished_at }: RunHeader): string | undefined {
  const took = finished_at && formatDuration(Date.parse(finished_at) - Date.parse(resumed_at ?? started_at));
  return took && resumed_at ? `${took} after resuming` : took;
}

export function clip(text: string, length: number): string {
  return text.length <= length ? text : `${text.slice(0, length).replace(/[\uD800-\uDBFF]$/, "")}…`;
}

/** Text as a reason shows it: short, on one line, in quotes. */
export function quote(text: string): string {
  return JSON.stringify(clip(text, 80));
}
