import { CaseError, ERROR_KINDS } from "../errors.js";
import { hashOf, hashRequest } from "../hash.js";
import type { Result, ScoreEntry, SideCall } from "../result.js";
import type { Check, ScoreContext } from "../scorer.js";
import { toScoreEntry } from "../scorers/verdict.js";
import type { Case } from "../suite.js";
import type { Reply, Request } from "../target.js";
import { type CaseCalls, type CaseControl, callsOf, UNSCORED } from "./case-calls.js";
import { checksFor, type Job, requestFor } from "./job.js";
import { type Outcome, type Turn, toRow } from "./to-row.js";
import { fitsStepLimit, runToolLoop } from "./tool-loop.js";

/** Asks and scores one case. Never rejects; resolves to nothing if the run ended before anything was bought. */
export async function runCase(job: Job, turn: Turn, control: CaseControl): Promise<Result | undefined> {
  const { testCase } = turn;
  const checks = checksFor(testCase, job.suite);
  const outcome: Outcome = { hash: "", checks, scores: {}, sideCalls: [], discarded: [] };
  const keep = (scorer?: string) =>
    control.onUnscored(toRow(job, turn, { ...outcome, error: { ...UNSCORED, scorer } }));
  const attempt: Attempt = { job, testCase, outcome, calls: callsOf(job, turn, control), keep };

  let reply: Reply;
  try {
    reply = await answer(attempt, turn.repeat);
  } catch (thrown) {
    outcome.error = attempt.calls.errorOf(thrown, "crash");
    outcome.reply = thrown instanceof CaseError ? thrown.reply : undefined;
    const cutShort = outcome.error.kind === "unscored" || ERROR_KINDS[outcome.error.kind].stops;
    return cutShort && outcome.sideCalls.length === 0 ? undefined : toRow(job, turn, outcome);
  }

  outcome.reply = reply;
  const waiting = new Set(checks.filter((check) => check.graders || check.runsCode));
  const keepIfBought = (bought: Reply[]) => {
    const [next] = waiting;
    if (next && bought.some(isFresh)) keep(next.name);
  };
  keepIfBought([reply]);
  const scored = checks.map(async (check) => {
    const asked: SideCall[] = [];
    outcome.scores[check.name] = await score(attempt, check, reply, asked);
    waiting.delete(check);
    keepIfBought(asked);
  });
  await Promise.all(scored);
  return toRow(job, turn, outcome);
}

interface Attempt {
  job: Job;
  testCase: Case;
  outcome: Outcome;
  calls: CaseCalls;
  /** Stores what is paid for so far, in a row that the final one replaces. */
  keep(waitingScorer?: string): void;
}

const isFresh = ({ reused, resumed }: Reply) => !reused && !resumed;

async function answer({ job, testCase, outcome, calls, keep }: Attempt, repeat: number): Promise<Reply> {
  if (testCase.invalid !== undefined) throw new CaseError("invalid_case", testCase.invalid);
  const target = testCase.answerer ?? job.target;
  const request = requestFor(testCase, job.target);
  outcome.hash = hashRequest(job.target, request, repeat);
  if (!testCase.tools || target.kind === "system") return calls.direct(target, request, outcome.hash);

  const stored = calls.stored(target, outcome.hash);
  if (stored && fitsStepLimit(stored, testCase)) return stored;
  const step = (next: Request) => {
    if (outcome.sideCalls.slice(-1).some(isFresh)) keep();
    return calls.aside(target, next, "step", outcome.sideCalls);
  };
  const reply = await runToolLoop(request, testCase, step);
  outcome.sideCalls = [];
  return reply;
}

async function score(
  { job, testCase, outcome, calls }: Attempt,
  check: Check,
  reply: Reply,
  asked: SideCall[],
): Promise<ScoreEntry> {
  let judge: string | undefined;
  let graded = false;
  const context: ScoreContext = {
    reply,
    runScript: job.runScript,
    async ask(grader, request) {
      graded = true;
      const target = await job.grader(grader);
      if (grader.role === "judge") judge = target.name;
      return calls.aside(target, request, grader.role, asked);
    },
  };
  try {
    const entry = toScoreEntry(await check.scorer(testCase, reply.output, context));
    if (judge !== undefined) entry.judged = hashOf([check.definition, judge]);
    outcome.sideCalls.push(...asked);
    return entry;
  } catch (thrown) {
    const { kind, message } = calls.errorOf(thrown, "scorer");
    const own = kind === "scorer" || kind === "crash";
    outcome.error ??= { kind: own ? "scorer" : kind, message, scorer: check.name, grader: graded || undefined };
    // A judge's useless reply is paid for, but must not be served again when the case is retried.
    (own ? outcome.discarded : outcome.sideCalls).push(...asked);
    if (thrown instanceof CaseError && thrown.reply) outcome.discarded.push(thrown.reply);
    return { value: 0, passed: false, reason: message };
  }
}
