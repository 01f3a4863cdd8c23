import { CaseError } from "../errors.js";
import { hashOf, hashSideRequest } from "../hash.js";
import { countVotes, forEachRater, type Outcome, type Seat } from "../judge/panel.js";
import type { ScoreEntry, SideCall } from "../result.js";
import { type Check, graderKey, type ScoreContext, toScoreEntry } from "../scorer.js";
import { type FlatReply, flatten, type Reply } from "../target.js";
import { callAside } from "./call-path.js";
import { errorOf, type OpenCase } from "./open-case.js";
import { callScorer } from "./scoring-now.js";

/** One check's verdict on a reply. The calls that it makes of graders are added to `asked`. */
export async function scoreCheck(
  open: OpenCase,
  check: Check,
  reply: FlatReply,
  asked: SideCall[],
): Promise<ScoreEntry> {
  const { job, testCase, draft } = open;
  let judge: string | undefined;
  let graded = false;
  const calls = new Map<string, { seat: Seat; answer: Promise<Reply> }>();
  const { members, outcomes } = await forEachRater(async (seat): Promise<Outcome> => {
    const own: SideCall[] = [];
    const ask: ScoreContext["ask"] = async (grader, request) => {
      graded = true;
      draft.graders.add(graderKey(grader));
      const named = await job.grader(grader);
      if (grader.role === "judge") judge = named.name;
      const target = seat(named);
      if (target !== named) return flatten(await callAside(open, target, request, grader.role, own));
      // What a check asks beside its panel is bought once, not once for each member.
      const hash = hashSideRequest(grader.role, target, request, open.repeat);
      const known = calls.get(hash);
      if (known && known.seat !== seat) return flatten(await known.answer);
      const answer = callAside(open, target, request, grader.role, own);
      calls.set(hash, { seat, answer });
      return flatten(await answer);
    };
    try {
      const rivals = job.rivalry?.meet.bind(null, open, check.name, open.control.halt);
      const entry = toScoreEntry(await callScorer(check, testCase, { reply, ask, runScript: job.runScript, rivals }));
      draft.sideCalls.push(...own);
      return { entry };
    } catch (thrown) {
      const { kind, message } = errorOf(thrown, "scorer", open.control);
      const useless = kind === "scorer" || kind === "crash";
      // A judge's useless reply is paid for, but must not be served again when the case is retried.
      (useless ? draft.discarded : draft.sideCalls).push(...own);
      if (thrown instanceof CaseError && thrown.reply) draft.discarded.push(flatten(thrown.reply));
      return {
        entry: { value: 0, passed: false, reason: message },
        error: { kind: useless ? "scorer" : kind, message },
      };
    } finally {
      asked.push(...own);
    }
  });
  const { entry, error } = members ? countVotes(members, outcomes, check.decide) : outcomes[0];
  // A mark may hold a piece of a secret, which redaction would not know for one.
  if (entry.marks && job.secrets.occurIn([reply.output, reply.steps])) delete entry.marks;
  if (error) draft.error ??= { ...error, scorer: check.name, grader: graded || undefined };
  else if (judge !== undefined) entry.judged = hashOf([check.definition, judge]);
  return entry;
}
