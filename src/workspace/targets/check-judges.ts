import { CaseError, ERROR_KINDS } from "../../core/errors.js";
import { hashOf } from "../../core/hash.js";
import { membersOf } from "../../core/judge/panel.js";
import type { Job, Signals } from "../../core/run/job.js";
import { type Grader, graderKey } from "../../core/scorer.js";
import { flatten, type Reply, type Request } from "../../core/target.js";
import type { OpenTarget } from "./open-targets.js";

/**
 * Finds a judge that cannot be used before more than a few of its replies are bought, by asking it for one word. Only
 * a real call shows an account without credit. One plan's jobs share it, so each judge is asked once.
 */
export function checkJudges() {
  const judges = new Map<string, { replies: number; asked?: Promise<Reply | undefined> }>();
  const check = async (target: OpenTarget, batch: boolean, signals: Signals) => {
    if (target.kind !== "model" || !target.authorize) return [];
    const judge = judges.get(target.identity) ?? { replies: 0 };
    judges.set(target.identity, judge);
    if (!batch && ++judge.replies <= UNCHECKED_REPLIES) return [];
    const pays = !judge.asked;
    judge.asked ??= askOneWord(target, signals);
    const reply = await judge.asked;
    return pays && reply ? [flatten(reply)] : [];
  };

  /** For one job. `open` gives a judge that is called directly, also in a batch run. */
  return (open: (grader: Grader) => Promise<OpenTarget>, batch: boolean): Job["beforeBuying"] => {
    const opened = new Map<string, Promise<OpenTarget | undefined>>();
    return async (grader, signals) => {
      // A run may never need such a rater. Outside a batch, the first reply that does need it stops the rest.
      if (grader.role !== "judge" || (grader.otherwise !== undefined && !batch)) return [];
      const opening = opened.get(graderKey(grader)) ?? open(grader).catch(() => undefined);
      opened.set(graderKey(grader), opening);
      const target = await opening;
      const paid = await Promise.all((target ? membersOf(target) : []).map((one) => check(one, batch, signals)));
      return paid.flat();
    };
  };
}

/** These go at once, so that a click on a case or a small file neither waits for the check nor pays for it. */
const UNCHECKED_REPLIES = 5;

/** OpenAI's Responses API takes no smaller cap. */
const ONE_WORD: Request = { messages: [{ role: "user", content: "Reply with OK." }], params: { max_tokens: 16 } };

/** Rejects only with what every verdict would meet. A thinking model that runs into the cap has still answered. */
async function askOneWord(judge: OpenTarget, { signal, halt }: Signals): Promise<Reply | undefined> {
  try {
    return await judge.call(ONE_WORD, { signal, halt, hash: hashOf(ONE_WORD), urgent: true });
  } catch (thrown) {
    if (!(thrown instanceof CaseError)) return undefined;
    if (ERROR_KINDS[thrown.kind].stops && thrown.kind !== "budget") throw thrown;
    return thrown.reply;
  }
}
