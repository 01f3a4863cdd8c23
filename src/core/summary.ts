import { type Breakdown, BreakdownTally } from "./breakdown.js";
import { isTransportError, type Recheck, type Result, type Try } from "./result.js";
import type { RunHeader } from "./run.js";
import type { Ending } from "./target.js";

/** A run's figures, small enough for its header and enough for a leaderboard. */
export interface Summary extends Totals, Breakdown {
  /** Each scorer's per-case values, over the cases that use it. */
  scorers: Record<string, Moments>;
  subjects: Record<string, Totals>;
  truncated: number;
  /** Rows whose reply came from another run. */
  reused: number;
  /** What those replies, and any reused calls within other rows, cost when they were bought; it is part of `cost`. */
  reused_cost_usd: number;
  /** Paid, apart from `cost`, by attempts that a resume replaced. */
  wasted_usd: number;
  /** Cases that passed some repeats and not others. */
  flaky: string[];
  /** The cases that did worse than in their baseline, by what came of asking them again, and what that cost. */
  rechecks?: Record<"broken" | "flaky" | "unsettled" | "open" | "tries", number> & { cost: Measured };
  /** For pass^k: `repeats[n][c]` cases passed c of their n repeats. Cases asked once are left out, and version 0.1 had none. */
  repeats?: Record<number, number[]>;
  /** Like `prompts_hash`, of the system prompts alone, which a test file's prompt variants mostly share. */
  system_prompts_hash?: number;
  /** What the model calls of a traced system came to, over the `asked` times that it answered. */
  traced?: { asked: number; calls: number; input: number; output: number; cost: Measured };
  judge_cost: Measured;
  /** The simulated users' part of `judge_cost`, and how their conversations ended. Absent when there is none. */
  user_cost?: Measured;
  endings?: Partial<Record<Ending["kind"], number>>;
  input_tokens: Measured;
  output_tokens: Measured;
  /** Over the streamed replies. Absent when there is none. */
  first_token?: Measured;
}

export interface Totals {
  /** Rows: errors are among them. */
  total: number;
  passed: number;
  failed: number;
  errors: number;
  transport_errors: number;
  /** Those of the errors that only wait for a person's review. Absent when there is none. */
  waiting?: number;
  /** A sum of the cases' hashes, so that it does not depend on their order. Equal for runs of the same cases. */
  cases_hash: number;
  /** Likewise, of the prompts that they were asked with. Version 0.1 did not store it. */
  prompts_hash?: number;
  /** One value per case, its mean over repeats, because repeats of a case are not independent. */
  score: Moments;
  /** Likewise, of the share of each case's repeats that passed. */
  pass: Moments;
  cost: Measured;
  latency: Measured;
}

export interface Moments {
  n: number;
  sum: number;
  squares: number;
}

/** A sum over the rows that have the figure, and how many do not. */
export interface Measured {
  sum: number;
  known: number;
  unknown: number;
}

/** Sums rows one at a time. It holds a case only until its last repeat is in, so memory does not grow with the run. */
export class Tally {
  private readonly summary: Summary = {
    ...emptyTotals(),
    scorers: Object.create(null),
    subjects: Object.create(null),
    truncated: 0,
    reused: 0,
    reused_cost_usd: 0,
    wasted_usd: 0,
    flaky: [],
    judge_cost: measured(),
    input_tokens: measured(),
    output_tokens: measured(),
  };
  private readonly breakdown = new BreakdownTally();
  private readonly openCases = new Map<string, Sample[]>();
  /** Most cases have the system prompt of the one before, which is then not hashed again. */
  private system: { text?: string; hash: string } = { hash: "" };

  constructor(private readonly repeat = 1) {}

  /** Each case and repeat must be added once. */
  add(row: Result): void {
    const { summary } = this;
    for (const totals of totalsFor(summary, row.subject)) countRow(totals, row);
    if (row.repeat === 0) {
      if (row.system !== this.system.text) this.system = { text: row.system, hash: hashText(row.system ?? "") };
      summary.system_prompts_hash = addHash(summary.system_prompts_hash, this.system.hash);
    }
    this.breakdown.add(row);
    if (row.truncated) summary.truncated++;
    if (row.reused) summary.reused++;
    summary.reused_cost_usd += reusedCostOf(row);
    if (row.step_usage) countTraced(summary, row);
    if (row.judge_cost_usd !== undefined) measure(summary.judge_cost, row.judge_cost_usd);
    if (row.user_cost_usd !== undefined) {
      summary.user_cost ??= measured();
      measure(summary.user_cost, row.user_cost_usd);
    }
    if (row.ending)
      summary.endings = { ...summary.endings, [row.ending.kind]: (summary.endings?.[row.ending.kind] ?? 0) + 1 };
    summary.wasted_usd += row.wasted_usd ?? 0;
    if (row.recheck) countRecheck(summary, row.recheck);
    measure(summary.input_tokens, row.tokens?.input ?? null);
    measure(summary.output_tokens, row.tokens?.output ?? null);
    if (row.first_token_ms !== undefined) {
      summary.first_token ??= measured();
      measure(summary.first_token, row.first_token_ms);
    }

    const { question_id: id, subject, score, status, scores } = row;
    const samples = [...(this.openCases.get(id) ?? []), { subject, score, status, scores }];
    if (samples.length < this.repeat) {
      this.openCases.set(id, samples);
    } else {
      this.openCases.delete(id);
      countCase(summary, id, samples);
    }
  }

  /** The figures so far; a case that still lacks repeats counts by those that it has. */
  snapshot(): Summary {
    const summary = structuredClone(this.summary);
    for (const [id, samples] of this.openCases) countCase(summary, id, samples);
    return Object.assign(summary, this.breakdown.snapshot());
  }
}

export function summarize(rows: Iterable<Result>): Summary {
  const tally = new Tally(Number.POSITIVE_INFINITY);
  for (const row of rows) tally.add(row);
  return tally.snapshot();
}

/** The totals of several subjects, or of runs that share no case. */
export function sumTotals(parts: Iterable<Totals>): Totals {
  const sum = emptyTotals();
  for (const part of parts) {
    for (const key of ["total", "passed", "failed", "errors", "transport_errors"] as const) sum[key] += part[key];
    if (part.waiting) sum.waiting = (sum.waiting ?? 0) + part.waiting;
    for (const key of ["score", "pass"] as const) addFields(sum[key], part[key]);
    for (const key of ["cost", "latency"] as const) addFields(sum[key], part[key]);
  }
  return sum;
}

/** What the run itself paid for replies: stored ones that it reused cost it nothing. */
export function spentOnReplies({ cost, reused, reused_cost_usd, total }: Summary): Measured {
  return reused === total
    ? { sum: 0, known: total, unknown: 0 }
    : { ...cost, sum: Math.max(0, cost.sum - reused_cost_usd) };
}

/** All that these runs paid: for replies, for judges, for extra tries, and for attempts that failed. */
export function spentInAll(summaries: Summary[]): Measured {
  const spent = measured();
  for (const summary of summaries) {
    addFields(spent, spentOnReplies(summary));
    addFields(spent, summary.judge_cost);
    if (summary.rechecks) addFields(spent, summary.rechecks.cost);
    spent.sum += summary.wasted_usd;
  }
  return spent;
}

export function meanOf({ n, sum }: Moments): number | null {
  return n === 0 ? null : sum / n;
}

/** The mean over the rows that have the figure. */
export function meanKnown({ sum, known }: Measured): number | null {
  return known === 0 ? null : sum / known;
}

export function meanOver<Item>(items: Item[], value: (item: Item) => number): number {
  return items.reduce((sum, item) => sum + value(item), 0) / items.length;
}

type Sample = Pick<Result, "subject" | "score" | "status" | "scores">;

function callsIn({ steps = [], step_usage = [] }: Try) {
  return step_usage.flatMap((usage, at) => (usage && steps[at]?.role !== "user" ? usage : []));
}

/** The part of a reply's cost that another run paid: all of it, or that of some turns or calls. */
function reusedCostOf(row: Try): number {
  if (row.reused || row.cost_usd === null) return row.cost_usd ?? 0;
  return callsIn(row).reduce((sum, { reused, cost_usd }) => sum + ((reused && cost_usd) || 0), 0);
}

function countTraced(summary: Summary, row: Result): void {
  const { steps = [] } = row;
  const calls = callsIn(row);
  if (!row.system_hash || row.error || !calls.some(({ model }) => model)) return;
  summary.traced ??= { asked: 0, calls: 0, input: 0, output: 0, cost: measured() };
  const sum = summary.traced;
  sum.asked += 1 + steps.filter(({ role }) => role === "user").length;
  for (const { tokens, cost_usd } of calls) {
    sum.calls++;
    sum.input += tokens?.input ?? 0;
    sum.output += tokens?.output ?? 0;
    measure(sum.cost, cost_usd);
  }
}

function countRow(totals: Totals, row: Result): void {
  totals.total++;
  totals[row.status === "error" ? "errors" : row.status]++;
  if (isTransportError(row.error)) totals.transport_errors++;
  if (row.error?.kind === "review") totals.waiting = (totals.waiting ?? 0) + 1;
  if (row.repeat === 0) {
    totals.cases_hash = addHash(totals.cases_hash, row.case_hash);
    totals.prompts_hash = addHash(totals.prompts_hash, row.prompt_hash);
  }
  measure(totals.cost, row.cost_usd);
  measure(totals.latency, row.latency_ms);
}

function countRecheck(summary: Summary, { outcome, tries }: Recheck): void {
  summary.rechecks ??= { broken: 0, flaky: 0, unsettled: 0, open: 0, tries: 0, cost: measured() };
  const { rechecks } = summary;
  rechecks[outcome ?? "open"]++;
  rechecks.tries += tries.length;
  for (const one of tries) {
    const { reused, cost_usd, judge_cost_usd } = one;
    measure(rechecks.cost, reused ? 0 : cost_usd && Math.max(0, cost_usd - reusedCostOf(one)));
    if (judge_cost_usd !== undefined) measure(rechecks.cost, judge_cost_usd);
  }
}

function addHash(sum: number | undefined, hash: string): number {
  return ((sum ?? 0) + (Number.parseInt(hash, 16) || 0)) % 2 ** 48;
}

/** Made by hand, since the viewer uses this file and has no `node:crypto`. */
function hashText(text: string): string {
  let hash = 0;
  for (let at = 0; at < text.length; at++) hash = Math.imul(hash ^ text.charCodeAt(at), 0x01000193);
  return (hash >>> 0).toString(16);
}

function countCase(summary: Summary, id: string, samples: Sample[]): void {
  const score = meanOver(samples, (sample) => sample.score);
  const passRate = meanOver(samples, (sample) => Number(sample.status === "passed"));
  for (const totals of totalsFor(summary, samples[0]?.subject ?? null)) {
    observe(totals.score, score);
    observe(totals.pass, passRate);
  }
  for (const name of Object.keys(samples[0]?.scores ?? {})) {
    summary.scorers[name] ??= moments();
    const value = meanOver(samples, (sample) => sample.scores[name]?.value ?? 0);
    observe(summary.scorers[name], value);
  }
  if (passRate > 0 && passRate < 1) summary.flaky.push(id);
  if (samples.length > 1) {
    summary.repeats ??= {};
    const byPasses = summary.repeats[samples.length] ?? new Array(samples.length + 1).fill(0);
    byPasses[samples.filter(({ status }) => status === "passed").length]++;
    summary.repeats[samples.length] = byPasses;
  }
}

function totalsFor(summary: Summary, subject: string | null): Totals[] {
  if (subject === null) return [summary];
  summary.subjects[subject] ??= emptyTotals();
  return [summary, summary.subjects[subject]];
}

function emptyTotals(): Totals {
  const counts = { total: 0, passed: 0, failed: 0, errors: 0, transport_errors: 0, cases_hash: 0 };
  return { ...counts, score: moments(), pass: moments(), cost: measured(), latency: measured() };
}

const moments = (): Moments => ({ n: 0, sum: 0, squares: 0 });
const measured = (): Measured => ({ sum: 0, known: 0, unknown: 0 });

function observe(into: Moments, value: number): void {
  into.n++;
  into.sum += value;
  into.squares += value * value;
}

function measure(into: Measured, value: number | null): void {
  if (value === null) {
    into.unknown++;
  } else {
    into.known++;
    into.sum += value;
  }
}

function addFields<Key extends string>(into: Record<Key, number>, part: Record<Key, number>): void {
  for (const key in into) into[key] += part[key];
}

/** A reply that waits for review is summed as a zero, which it is not. So while one does, there is no mean to show. */
export function settled(totals: Totals, figure: "pass" | "score" = "pass"): Moments {
  return totals.waiting ? moments() : totals[figure];
}

/** What several runs come to. Unlike a run's own, its `errors` leave out the cases that wait for review. */
export interface Overview extends Pick<Totals, "total" | "passed" | "failed" | "errors" | "waiting"> {
  /** `none` is no verdict: cases errored or a run was cut short. A benchmark's wrong answers are its score. */
  verdict: "passed" | "failed" | "none";
  /** Cases that a run which was cut short never reached. */
  not_run: number;
  pass_rate: number | null;
}

export function overviewOf(runs: RunHeader[]): Overview {
  const { total, passed, failed, errors, waiting } = sumTotals(runs.map(({ summary }) => summary));
  const unfinished = runs.filter(({ state }) => state !== "complete");
  const not_run = unfinished.reduce((sum, { planned, summary }) => sum + Math.max(0, planned - summary.total), 0);
  const broken = runs.some(({ suite, summary }) => suite.kind === "file" && summary.failed > 0);
  const verdict = broken ? "failed" : errors > 0 || unfinished.length > 0 ? "none" : "passed";
  const pass_rate = total > 0 && !waiting ? passed / total : null;
  return { verdict, total, passed, failed, errors: errors - (waiting ?? 0), waiting, not_run, pass_rate };
}
