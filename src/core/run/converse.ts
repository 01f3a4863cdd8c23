import { CaseError, endedRun } from "../errors.js";
import { hashRequest } from "../hash.js";
import { NoUsableMessage, userGrader } from "../judge/simulated-user.js";
import { graderKey } from "../scorer.js";
import { type FlatReply, flatten, type Reply, type Request, type Target } from "../target.js";
import { callAside, replyTo } from "./call-path.js";
import { joinTurns, type Played, play, recall, type Speakers, userOf } from "./conversation.js";
import { errorOf, isFresh, type OpenCase } from "./open-case.js";

/** A conversation's turns as one reply. Each is stored before the next is bought. */
export async function converse(open: OpenCase, target: Target): Promise<Reply> {
  const { job, testCase, draft } = open;
  const isSystem = target.kind === "system";
  if (testCase.user) draft.graders.add(graderKey(userGrader(testCase.user)));
  // A system remembers its session, so either all of its turns come from the store or none does.
  const past = isSystem && job.stored ? await recall(job, open) : undefined;
  if (past?.isWhole) {
    draft.sideCalls.push(...past.userCalls);
    return joinTurns(past.played);
  }
  const played: Played = { turns: [] };
  const note = () => {
    const turns = isSystem ? played.turns.map(({ hash: _, ...turn }) => turn) : played.turns;
    draft.reply = flatten(joinTurns({ ...played, turns }));
  };
  let isKept = true;
  const beforeCall = () => {
    note();
    if (!isKept) open.keep();
    isKept = true;
  };
  const speakers: Speakers = {
    async answer(request) {
      beforeCall();
      open.turn = request.turn;
      const hash = hashRequest(job.target, request, open.repeat);
      const reply = await replyTo(open, target, request, { hash, live: isSystem, urgent: played.turns.length > 0 });
      open.turn = undefined;
      isKept = !isFresh(reply);
      return { hash, reply: isSystem ? reply : asModelTurn(reply) };
    },
    async user(request) {
      beforeCall();
      const reply = await askAsUser(open, request);
      isKept = !isFresh(reply);
      return reply;
    },
  };
  try {
    await play(testCase, job.target, speakers, played);
    return joinTurns(played);
  } catch (thrown) {
    if (thrown instanceof CaseError && thrown.reply && played.open !== undefined) {
      played.turns.push({ input: played.open, reply: thrown.reply });
      played.open = undefined;
    }
    // Both of its tries are paid for, and must not be served again.
    if (thrown instanceof NoUsableMessage) draft.discarded.push(...draft.sideCalls.splice(-2));
    note();
    throw thrown;
  }
}

const asModelTurn = (reply: Reply): Reply => ({
  ...reply,
  calls_seen: true,
  model_calls: reply.messages.filter(({ role }) => role === "assistant").length,
});

/** A failure here says nothing of what is under test. */
async function askAsUser(open: OpenCase, request: Request): Promise<FlatReply> {
  const { job, testCase, draft, control } = open;
  try {
    return flatten(await callAside(open, await userOf(job, testCase), request, "user", draft.sideCalls));
  } catch (thrown) {
    if (thrown instanceof CaseError && thrown.reply)
      draft.discarded.push({ ...flatten(thrown.reply), hash: "", role: "user" });
    const { kind, message } = errorOf(thrown, "crash", control);
    if (endedRun({ kind })) throw thrown instanceof CaseError ? new CaseError(kind, message) : thrown;
    throw new CaseError(kind === "missing_reply" ? kind : "simulated_user", `The simulated user failed: ${message}`);
  }
}
