import { CaseError, endedRun } from "../errors.js";
import { hashRequest } from "../hash.js";
import type { Result, SideCall } from "../result.js";
import { type FlatReply, flatten, type Reply } from "../target.js";
import { replyTo } from "./call-path.js";
import { checksFor, type Job, requestFor, type Trial } from "./job.js";
import { type CaseControl, errorOf, isFresh, needsStream, type OpenCase, UNSCORED } from "./open-case.js";
import { scoreCheck } from "./score-check.js";
import { type RowDraft, toRow } from "./to-row.js";

/** Asks and scores one case. Resolves to nothing if the run ended before anything was bought. */
export async function runCase(job: Job, trial: Trial, control: CaseControl): Promise<Result | undefined> {
  const checks = checksFor(trial.testCase, job.suite);
  const draft: RowDraft = { hash: "", checks, scores: {}, sideCalls: [], discarded: [], graders: new Set() };
  const keep = (scorer?: string) => control.onUnscored(toRow(job, trial, { ...draft, error: { ...UNSCORED, scorer } }));
  const open: OpenCase = { ...trial, job, control, draft, keep };

  let reply: FlatReply;
  try {
    reply = flatten(await answer(open));
  } catch (thrown) {
    draft.error = errorOf(thrown, "crash", control);
    if (open.turn)
      draft.error = { ...draft.error, message: `Turn ${open.turn}: ${draft.error.message}`, turn: open.turn };
    draft.reply ??= thrown instanceof CaseError ? thrown.reply && flatten(thrown.reply) : undefined;
    return endedRun(draft.error) && !hasBought(draft) ? undefined : toRow(job, trial, draft);
  }

  draft.reply = reply;
  if (!reply.turns && (trial.testCase.answerer ?? job.target).kind === "model") {
    const steps = reply.steps?.filter(({ role }) => role === "assistant").length ?? 0;
    // A model can call a tool only in its reply, so one that shows no call made none.
    reply = { ...reply, tool_calls: reply.tool_calls ?? [], model_calls: steps + 1 };
  }
  const waiting = new Set(checks.filter((check) => check.graders || check.runsCode));
  const keepIfBought = (bought: FlatReply[]) => {
    const [next] = waiting;
    if (next && bought.some(isFresh)) keep(next.name);
  };
  keepIfBought([reply]);
  const scored = checks.map(async (check) => {
    const asked: SideCall[] = [];
    const entry = await scoreCheck(open, check, reply, asked);
    draft.scores[check.name] = check.turn ? { ...entry, turn: check.turn } : entry;
    waiting.delete(check);
    keepIfBought(asked);
  });
  await Promise.all(scored);
  return toRow(job, trial, draft);
}

const hasBought = ({ sideCalls, discarded, reply }: RowDraft) =>
  sideCalls.length > 0 ||
  reply?.step_usage !== undefined ||
  discarded.some((call) => "role" in call && call.role === "user");

async function answer(open: OpenCase): Promise<Reply> {
  const { job, testCase, draft } = open;
  if (testCase.invalid !== undefined) throw new CaseError("invalid_case", testCase.invalid);
  const target = testCase.answerer ?? job.target;
  if (needsStream(open) && !(testCase.stream && target.streams)) {
    const why = testCase.stream ? `${target.name} cannot stream in this run` : "the case lacks `stream: true`";
    throw new CaseError("invalid_case", `max_first_token_ms needs a streamed reply, and ${why}.`);
  }
  const request = requestFor(testCase, job.target);
  draft.hash = hashRequest(job.target, request, open.repeat);
  if (testCase.turns && !target.recorded) return (await import("./converse.js")).converse(open, target);
  return replyTo(open, target, request, { hash: draft.hash, live: testCase.turns !== undefined });
}
