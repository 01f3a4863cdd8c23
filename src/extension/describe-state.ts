import { isWaiting } from "../core/browse/causes.js";
import { shortQuestion } from "../core/case-title.js";
import type { Case } from "../core/suite.js";
import { sumKnown } from "../core/transcript.js";
import { nameInTurn } from "../core/turns.js";
import {
  clip,
  describeBest,
  describeTotals,
  describeUnscored,
  elide,
  formatCount,
  formatDuration,
  formatReplyCost,
  formatTotalUsd,
  formatUsd,
  plural,
} from "../core/wording.js";
import type { Mapping } from "../formats/suite-file.js";
import type { BriefRow, CaseState, Standing } from "../workspace/catalog/listing.js";

/** "Passed · 212 ms · $0.0004" */
export function describeState(state: CaseState): string {
  return [describeVerdict(state), ...(state.stale ? [] : describeSpending(state.rows))].join(" · ");
}

export function describeVerdict({ status, rows, stale, partial, standIn }: CaseState): string {
  const counted = (wanted: string) => rows.filter((row) => row.status === wanted).length;
  const totals = {
    passed: counted("passed"),
    errors: counted("error"),
    waiting: rows.filter(isWaiting).length,
    total: rows.length,
  };
  const rechecked = stale ? [] : rows.flatMap((row) => row.rechecked ?? []);
  const marks = new Set(rechecked.map((text) => text.replace(/:.*/, "").toLowerCase()));
  const verdict = rows.length > 1 ? [describeTotals(totals), ...marks].join(", ") : (rechecked[0] ?? VERDICTS[status]);
  const said = `${verdict}${standIn === undefined ? "" : ` on ${elide(standIn, 40)}`}${partial ? ", others not run" : ""}`;
  return stale ? `Stale: ${said[0]?.toLowerCase()}${said.slice(1)} before the edit` : said;
}

/** The mean time and the cost, judges included. What is unknown, or free, is left out. */
export function describeSpending(rows: readonly BriefRow[]): string[] {
  const time = sumKnown(rows.map((row) => row.latency_ms));
  return [
    ...(time === null ? [] : [formatDuration(time / rows.length)]),
    ...describeCost(rows),
    ...(rows.some((row) => row.reused) ? ["stored reply"] : []),
    ...(rows.some((row) => row.truncated) ? ["cut off"] : []),
  ];
}

function describeCost(rows: readonly BriefRow[]): string[] {
  const own = rows.map((row) => row.cost_usd);
  const judges = rows.map(({ judge_cost_usd = 0 }) => judge_cost_usd);
  const known = sumKnown([...own, ...judges].filter((cost) => cost !== null));
  if (!known) return [];
  if (judges.includes(null) || new Set(own.map((cost) => cost === null)).size > 1)
    return [`at least ${formatUsd(known)}`];
  return [
    own.includes(null)
      ? `${formatTotalUsd(known)} for the judge`
      : (rows.length === 1 ? formatReplyCost : formatTotalUsd)(known),
  ];
}

/** Of several models, a case passes only where all do, and that count alone would hide how well the best did. */
export function describeStanding(standing: Standing): string {
  const { total, passed, entrants } = standing;
  const counts = describeCounts(standing);
  if (entrants.length < 2 || entrants.every((one) => one.passed === 0)) return counts;
  const all = entrants.length === 2 ? "both" : `all ${formatCount(entrants.length)}`;
  if (passed.length === total) return `${counts} on ${all}`;
  const isSettled = passed.length + standing.failed.length + standing.error.length === total;
  const best = describeBest(
    entrants.map((one) => ({ ...one, total })),
    isSettled,
  );
  if (!isSettled) return `${best}; on ${all}: ${counts}`;
  return [best, `${formatCount(passed.length)} on ${all}`, ...describeUnscored({ errors: standing.error.length })].join(
    ", ",
  );
}

/** "5 of 6 passed"; but "3 passed, 1 failed, 2 stale" where "3 of 6" would make failures of cases with no verdict. */
function describeCounts({ total, passed, failed, error, waiting, stale, notRun }: Standing): string {
  if (notRun.length === total) return plural(total, "case");
  if (stale.length === total) return `${plural(total, "result")} stale`;
  if (waiting.length + stale.length + notRun.length === 0)
    return describeTotals({ passed: passed.length, errors: error.length, total });
  return Object.entries({ passed, failed, error, "waiting for review": waiting, stale, "not run": notRun })
    .filter(([, ids]) => ids.length > 0)
    .map(([word, { length }]) => plural(length, word, word === "error" ? "errors" : word))
    .join(", ");
}

export function describeModels(models: readonly string[]): string {
  const [first = "", second] = models.map((name) => elide(name, 40));
  return models.length > 2 ? `${first} and ${models.length - 1} more` : second ? `${first}, ${second}` : first;
}

/** The status bar cuts a long text at its end, where the progress is, so long names are only counted. */
export function describeRunning(what: string, models: readonly string[]): string {
  const names = describeModels(models);
  return `${what} on ${models.length > 1 && names.length > 40 ? plural(models.length, "model") : names}`;
}

/** "question → answer": what is asked, and what the reply is checked against. */
export function describeMapping({ roles }: Mapping): string {
  const checks = Object.keys(roles).filter((role) => /contains|rubric|regex|equals/.test(role));
  const sides = [roles.prompt ?? roles.messages, roles.expected ?? checks.flatMap((role) => roles[role] ?? [])];
  const named = sides.flatMap((names) => (names?.length ? clip(names.join(", ").replace(/\s+/g, " "), 24) : []));
  return named.join(" → ") || "Columns";
}

export function titleOf({ name, input, id, attachments }: Case): string {
  return clip((name ?? shortQuestion(input, attachments)).replace(/\s+/g, " ").trim(), 120) || id;
}

/** Why a row did not pass: its error, or each check that counts and failed. */
export function faultsOf({ status, error, scores }: BriefRow): { check?: string; reason: string }[] {
  if (isWaiting({ error })) return [];
  if (error) return [{ check: error.turn ? nameInTurn(error.turn) : error.scorer, reason: error.message }];
  if (status === "passed") return [];
  const faults = Object.entries(scores)
    .filter(([, { passed, weight }]) => !passed && weight !== 0)
    .map(([check, { reason }]) => ({ check, reason: reason ?? "The check did not pass" }));
  return faults.length > 0 ? faults : [{ reason: "The score is under the case's threshold" }];
}

/** The editor shows only the first words beside the line, and a model's name would use them up. */
export function reasonOn(model: string, reason: string): string {
  return `${reason} (${model})`;
}

/** What each check of a row that passed says that it read. */
export function passesOf({ status, scores }: BriefRow): { check: string; reason: string }[] {
  const checks = status === "passed" ? Object.entries(scores) : [];
  return checks.flatMap(([check, { passed, reason }]) => (passed && reason ? { check, reason } : []));
}

const VERDICTS = { passed: "Passed", failed: "Failed", error: "Error", waiting: "Waiting for review" };

export function replyOf({ reply, replies, scores, error, tool_calls = [] }: BriefRow, check = ""): string {
  const turn = error?.turn ?? scores[check]?.turn;
  if (turn) return replies?.[turn - 1] ?? "";
  const calls = tool_calls.map((call) => `${call.name}(${JSON.stringify(call.arguments) ?? ""})`);
  return [...calls, reply].filter(Boolean).join("\n");
}
