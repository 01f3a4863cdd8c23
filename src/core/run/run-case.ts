import { CaseError, ERROR_KINDS, type ErrorKind, messageOf } from "../errors.js";
import { hashOf, hashRequest, hashSideRequest } from "../hash.js";
import type { Result, ResultError, ScoreEntry, SideCall } from "../result.js";
import type { Stop } from "../run.js";
import type { Check, ScoreContext } from "../scorer.js";
import { toScoreEntry } from "../scorers/verdict.js";
import type { Reply, Request, Target } from "../target.js";
import { checksFor, type Job, requestFor, type Signals } from "./job.js";
import { type Outcome, type Turn, toRow } from "./to-row.js";
import { runToolLoop } from "./tool-loop.js";

export interface CaseControl extends Signals {
  stopWith(stop: Stop): void;
  onUnscored(result: Result): void;
}

/** Asks and scores one case. Never rejects; resolves to nothing if the run ended before anything was bought. */
export async function runCase(job: Job, turn: Turn, control: CaseControl): Promise<Result | undefined> {
  const { testCase } = turn;
  const checks = checksFor(testCase, job.suite);
  const outcome: Outcome = { hash: "", checks, scores: {}, sideCalls: [] };
  const call = caller(job, turn, control);

  let reply: Reply;
  try {
    if (testCase.invalid !== undefined) throw new CaseError("invalid_case", testCase.invalid);
    const request = requestFor(testCase, job.target);
    outcome.hash = hashRequest(job.target, request, turn.repeat);
    if (testCase.tools && job.target.kind === "model") {
      const step = (next: Request) => call.aside(job.target, next, "step", outcome.sideCalls);
      reply = job.stored?.find(outcome.hash, job.target.reusable) ?? (await runToolLoop(request, testCase, step));
      outcome.sideCalls = [];
    } else {
      reply = await call.direct(job.target, request, outcome.hash);
    }
  } catch (thrown) {
    outcome.error = describe(thrown, "crash", control);
    outcome.reply = thrown instanceof CaseError ? thrown.reply : undefined;
    const cutShort = outcome.error.kind === "unscored" || ERROR_KINDS[outcome.error.kind].stops;
    return cutShort && outcome.sideCalls.length === 0 ? undefined : toRow(job, turn, outcome);
  }

  outcome.reply = reply;
  const slow = checks.find((check) => check.graders || check.runsCode);
  if (slow && !reply.reused && !reply.resumed) {
    control.onUnscored(toRow(job, turn, { ...outcome, error: { ...UNSCORED, scorer: slow.name } }));
  }

  const score = async (check: Check): Promise<ScoreEntry> => {
    const asked: SideCall[] = [];
    let judge: string | undefined;
    const context: ScoreContext = {
      reply,
      runScript: job.runScript,
      async ask(grader, request) {
        const target = await job.grader(grader);
        if (grader.role === "judge") judge = target.name;
        return call.aside(target, request, grader.role, asked);
      },
    };
    try {
      const entry = toScoreEntry(await check.scorer(testCase, reply.output, context));
      if (judge !== undefined) entry.judged = hashOf([check.definition, judge]);
      outcome.sideCalls.push(...asked);
      return entry;
    } catch (thrown) {
      const error = describe(thrown, "scorer", control);
      if (error.kind === "crash") error.kind = "scorer";
      outcome.error ??= { ...error, scorer: check.name };
      // A judge's useless reply is paid for, but must not be served again when the case is retried.
      if (error.kind !== "scorer") outcome.sideCalls.push(...asked);
      else if (asked.length > 0) outcome.discarded = [...(outcome.discarded ?? []), ...asked];
      if (thrown instanceof CaseError && thrown.reply) outcome.discarded = [...(outcome.discarded ?? []), thrown.reply];
      return { value: 0, passed: false, reason: error.message };
    }
  };
  const entries = await Promise.all(checks.map(score));
  outcome.scores = Object.fromEntries(checks.map(({ name }, at) => [name, entries[at] as ScoreEntry]));
  return toRow(job, turn, outcome);
}

const UNSCORED: ResultError = { kind: "unscored", message: "The run ended before this case was scored." };

/** Every call of a case goes through here, so that stored replies serve models, judges and tool steps alike. */
function caller(job: Job, { testCase, repeat }: Turn, { signal, halt }: Signals) {
  const direct = async (target: Target, request: Request, hash: string, urgent?: boolean): Promise<Reply> => {
    const stored = job.stored?.find(hash, target.reusable);
    if (stored) return stored;
    if (job.replay) {
      const why = target.reusable ? "" : " A system's replies are replayed only if it declares `depends_on`.";
      throw new CaseError("missing_reply", `No reply of ${target.name} to this request is stored.${why}`);
    }
    return target.call(request, { signal, halt, hash, urgent, caseId: testCase.id });
  };
  const aside = async (target: Target, request: Request, role: SideCall["role"], into: SideCall[]) => {
    const hash = hashSideRequest(role, target, request, repeat);
    const reply = await direct(target, request, hash, role !== "step" || into.length > 0);
    into.push({ ...reply, hash, role });
    return reply;
  };
  return { direct, aside };
}

function describe(thrown: unknown, fallback: ErrorKind, control: CaseControl): ResultError {
  if (thrown instanceof CaseError) {
    const error = { kind: thrown.kind, message: thrown.message };
    if (ERROR_KINDS[thrown.kind].stops) control.stopWith(error);
    return error;
  }
  const cancelled = control.halt.aborted && (thrown === control.halt.reason || control.signal.aborted);
  return cancelled ? UNSCORED : { kind: fallback, message: messageOf(thrown) };
}
