import type { CorrectedRate } from "./labels/corrected-rate.js";
import type { Picked, RunHeader } from "./run.js";
import type { PairedDifference } from "./statistics/paired-difference.js";
import { repeatRange } from "./statistics/pass-k.js";
import type { Measured, Summary, Totals } from "./summary.js";
import type { ModelWait, Wait } from "./target.js";

/** "1 of 4 passed, 3 errors": the one sentence that every front uses for a run. */
export function describeTotals(totals: Pick<Totals, "passed" | "total" | "errors"> & { waiting?: number }): string {
  return [`${formatCount(totals.passed)} of ${formatCount(totals.total)} passed`, ...describeUnscored(totals)].join(
    ", ",
  );
}

/** "95 of 100 passed on my-model". Passes added up over several models would describe none of them. */
export function describeBest(entrants: { label: string; passed: number; total: number }[], withTotal = true): string {
  const share = ({ passed, total }: (typeof entrants)[number]) => passed / Math.max(1, total);
  const [best, ...others] = entrants.toSorted((a, b) => share(b) - share(a) || b.total - a.total);
  if (!best) return "";
  const tied = others.filter(({ passed, total }) => passed === best.passed && total === best.total).length;
  const count = `${formatCount(best.passed)}${withTotal ? ` of ${formatCount(best.total)}` : ""}`;
  // Long names mostly differ at their end.
  const name = best.label.length > 40 ? `…${best.label.slice(-39)}` : best.label;
  return `${count} passed on ${name}${tied > 0 ? ` and ${plural(tied, "other")}` : ""}`;
}

/** The model, with the prompt variant or template where there is one. */
export function targetLabel({ model, template }: Pick<RunHeader, "model" | "template">): string {
  return template && template !== "default" ? `${model} · ${template}` : model;
}

/** Those that wait for review are counted among the errors, and named apart. */
export function describeUnscored({ errors, waiting = 0 }: { errors: number; waiting?: number }): string[] {
  return [
    ...(errors > waiting ? [plural(errors - waiting, "error")] : []),
    ...(waiting > 0 ? [`${formatCount(waiting)} waiting for review`] : []),
  ];
}

/** Why pass^k ends before the most repeats that a case has. Nothing, when every case has as many. */
export function describeUnequalRepeats(summary: Summary): string | undefined {
  const [fewest, most] = repeatRange(summary);
  return fewest < most ? `cases have ${fewest} to ${most} repeats, so there is no pass^${fewest + 1}` : undefined;
}

/** The replies that have no column of a class in the confusion matrix. */
export function describeApart({ none = 0, several = 0, error = 0 }): string {
  const parts = [
    none > 0 && `${plural(none, "reply names", "replies name")} no class`,
    several > 0 && `${plural(several, "reply names", "replies name")} several`,
    error > 0 && plural(error, "error"),
  ];
  return parts.filter(Boolean).join(", ");
}

export function plural(count: number, noun: string, nouns = `${noun}s`): string {
  return `${formatCount(count)} ${count === 1 ? noun : nouns}`;
}

export function formatCount(count: number): string {
  // Intl takes 10 ms and more to start, which a one-case run would notice.
  return String(count).replace(/\B(?=(\d{3})+$)/g, ",");
}

/** What stands in for the pass rate while replies wait for review. */
export function describeWaiting({ total, passed, waiting = 0 }: Totals): string | undefined {
  if (waiting === 0) return undefined;
  const rest = total > waiting ? `; ${formatCount(passed)} of the other ${formatCount(total - waiting)} passed` : "";
  return `not known while ${plural(waiting, "reply waits", "replies wait")} for review${rest}`;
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

/** What a thousand cost at this price each, which is easier to read than a row of zeros. */
export const formatCostPerThousand = (usd: number | null) => formatUsd(usd === null ? null : usd * 1000);

/** The price of one reply: "$0.012", or "$0.042 per 1,000" below a hundredth of a cent. */
export function formatReplyCost(usd: number | null): string {
  return usd && usd < 0.0001 ? `${formatCostPerThousand(usd)} per 1,000` : formatUsd(usd);
}

/** A sum with gaps is only a lower bound, and says so. */
export function formatMeasured({ sum, known, unknown }: Measured, format: (sum: number) => string): string {
  if (unknown === 0) return format(sum);
  return known === 0 ? "unknown" : `at least ${format(sum)} (${formatCount(unknown)} unknown)`;
}

/** A total, with no row of zeros. Bounds, rates and prices that are to be compared keep their digits: see `formatUsd`. */
export const formatTotalUsd = (usd: number) => (usd > 0 && usd < 0.0001 ? "<$0.0001" : formatUsd(usd));

export const formatCost = (cost: Measured) => formatMeasured(cost, cost.unknown > 0 ? formatUsd : formatTotalUsd);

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

/** "first token in 120 ms", and over how many replies where others were not streamed. */
export function describeFirstToken({ first_token, latency }: Summary): string | undefined {
  if (!first_token) return undefined;
  const some = first_token.known < latency.known ? ` (${formatCount(first_token.known)} streamed)` : "";
  return `first token in ${formatDuration(first_token.sum / first_token.known)}${some}`;
}

/** "Waiting 34 s for a rate limit: the server asked for a pause (my-model)". Nothing, once it is over. */
export function describeWait(wait: ModelWait | undefined): string | undefined {
  const left = timeLeft(wait);
  return left && `Waiting ${left} for a rate limit: ${wait?.reason} (${wait?.model})`;
}

export function timeLeft(wait: Wait | undefined): string | undefined {
  const seconds = Math.ceil(((wait?.until ?? 0) - Date.now()) / 1000);
  if (seconds <= 0) return undefined;
  return seconds < 60 ? `${seconds} s` : formatDuration(seconds * 1000);
}

export function clip(text: string, length: number): string {
  return text.length <= length ? text : `${text.slice(0, length).replace(/[\uD800-\uDBFF]$/, "")}…`;
}

/** A long name with its middle left out, since names mostly differ at one of their ends. */
export function elide(name: string, length: number): string {
  const [letters, half] = [[...name], Math.floor(length / 2)];
  return letters.length <= length ? name : `${letters.slice(0, half).join("")}…${letters.slice(1 - half).join("")}`;
}

/** Text as a reason shows it: short, on one line, in quotes. */
export function quote(text: string): string {
  return JSON.stringify(clip(text, 80)).replace(/\\./g, (pair) => (pair === '\\"' ? '"' : pair));
}

/** "-0.167 (95% interval -0.641 to +0.410, p = 1.00, 6 cases)" */
export function describeDifference({ mean, interval, p, n }: PairedDifference): string {
  return `${formatChange(mean)} (95% interval ${formatRange(interval, formatChange)}, ${formatP(p)}, ${plural(n, "case")})`;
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

/** "41.2% to 88.0%", or a dash where there is no interval. */
export function formatRange(interval: readonly number[] | null | undefined, format: (end: number) => string): string {
  return interval?.map((end) => format(end)).join(" to ") ?? "–";
}

export function formatP(p: number): string {
  return p < 0.001 ? "p < 0.001" : `p = ${p.toFixed(3)}`;
}

/** The first few, and how many more there are. */
export function listSome(names: string[], most = 5): string {
  const rest = names.length > most ? ` and ${plural(names.length - most, "other")}` : "";
  return `${names.slice(0, most).join(", ")}${rest}`;
}

/** "support.eval.yaml · openai/gpt-6-luna", with the prompt variant or template where there is one. */
export function runLabel(run: Pick<RunHeader, "suite" | "model" | "template">): string {
  return `${run.suite.name} · ${targetLabel(run)}`;
}

/** Nothing, for a run that finished. */
export function describeUnfinished({ state, stop, summary, planned }: RunHeader): string | undefined {
  if (state === "complete") return undefined;
  return `Unfinished: ${formatCount(summary.total)} of ${plural(planned, "result")}.${stop ? ` ${stop.message}` : ""}`;
}

/** Text from a model or a file, unable to move the cursor, recolour the screen or command a CI runner. */
export function terminalText(text: string): string {
  return text
    .replace(/\r\n/g, "\n")
    .replace(/(?![\n\t])\p{Cc}/gu, (control) => `\\x${control.charCodeAt(0).toString(16).padStart(2, "0")}`)
    .replace(/^(\s*):(?=:)/gm, "$1\\:")
    .replace(/##(?=\w*\[)/g, "#\\#");
}

export function describePick({ role, name, why }: Picked): string {
  return `No ${role} is named, so it is ${name}, since ${why}.`;
}

/** Follows a model's name. `date` is as 2027-01-14. */
export function describeShutdown(date: string): string {
  return `${Date.parse(date) > Date.now() ? "shuts" : "was to shut"} down on ${date}`;
}

export const FETCH_PRICES = "fetch a newer price list (evallens prices, or Update Prices in the editor)";

/** Begins the message of a failure that is the rater's, by which the editor knows to offer another. */
export const THE_RATER = "The rater, ";

/** A regular expression that matches just this text. */
export const asPattern = (text: string) => text.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&");

export function describeLabelsUsed({ labels, labels_from }: CorrectedRate): string {
  const assumed = labels_from === "this run" ? "" : " of other runs, if the judge errs alike here";
  return `by ${plural(labels, "labelled reply", "labelled replies")}${assumed}`;
}
