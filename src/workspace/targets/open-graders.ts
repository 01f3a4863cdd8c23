import { CaseError, ERROR_KINDS, UsageError } from "../../core/errors.js";
import { hashOf } from "../../core/hash.js";
import { membersOf } from "../../core/judge/panel.js";
import type { Job, Signals } from "../../core/run/job.js";
import { type Grader, graderKey } from "../../core/scorer.js";
import { flatten, type Reply, type Request } from "../../core/target.js";
import { THE_RATER } from "../../core/wording.js";
import type { OpenTarget } from "./open-targets.js";

/** The judges and embedders of one job. Throws a `UsageError` for one that every reply needs and that cannot be opened. */
export async function openGraders(
  declared: Grader[],
  openOne: (wanted: Grader) => Promise<OpenTarget>,
  needsKey: boolean,
) {
  const calls = { made: 0 };
  const open = async (wanted: Grader) => changing(await openOne(wanted), (one) => counting(one, calls));
  const opened = new Map<string, Promise<OpenTarget>>();
  const grader = (wanted: Grader) => {
    const found = opened.get(graderKey(wanted)) ?? open(wanted).then((target) => advising(target, wanted));
    opened.set(graderKey(wanted), found);
    return found;
  };
  const usable: [Grader, OpenTarget][] = [];
  const notes: string[] = [];
  for (const wanted of declared) {
    const { otherwise } = wanted;
    if (otherwise === undefined) {
      usable.push([wanted, await grader(wanted)]);
      continue;
    }
    let target: OpenTarget | undefined;
    try {
      target = await open(wanted);
      for (const member of needsKey ? membersOf(target) : []) await member.authorize?.();
      opened.set(graderKey(wanted), Promise.resolve(advising(target, wanted)));
      usable.push([wanted, target]);
    } catch (thrown) {
      if (!(thrown instanceof UsageError)) throw thrown;
      const why = `no rater may be used: ${thrown.message} Name a rater ${HOW}, or ${otherwise}.`;
      const refuse = () => Promise.reject(new CaseError("scorer", `Only a rater can compare this reply, and ${why}`));
      // One that only lacks a key is still priced, and its stored verdicts still serve.
      const standIn = target ? Promise.resolve(changing(target, (one) => ({ ...one, call: refuse }))) : refuse();
      standIn.catch(() => {});
      opened.set(graderKey(wanted), standIn);
      notes.push(`A reply that rewords an expected sentence will be an error, since ${why}`);
    }
  }
  const raterOf = (among: typeof usable) =>
    [...new Set(among.flatMap(([{ role }, { name }]) => (role === "judge" ? name : [])))].sort().join("+") || null;
  return {
    /** Each is opened once, declared or not. */
    grader,
    /** Those that the cases declare, and that may be used. */
    usable: usable.flatMap(([, target]) => membersOf(target)),
    /** The judges' names as a run is labelled, and the same without those that only some replies need. */
    rater: raterOf(usable),
    requiredRater: raterOf(usable.filter(([{ otherwise }]) => otherwise === undefined)),
    notes,
    calls,
  };
}

/** A judge that stops the run says so, and how to go on. Whoever wrote only `expected` may not know that one is asked. */
export const advising = (target: OpenTarget, grader: Grader) => changing(target, (one) => withAdvice(one, grader));

/** A call counts once it is answered, with a verdict or without. */
function counting(target: OpenTarget, calls: { made: number }): OpenTarget {
  const call: OpenTarget["call"] = async (request, options) => {
    try {
      const reply = await target.call(request, options);
      calls.made++;
      return reply;
    } catch (thrown) {
      if (thrown instanceof CaseError && thrown.reply) calls.made++;
      throw thrown;
    }
  };
  return { ...target, call };
}

function changing(target: OpenTarget, change: (member: OpenTarget) => OpenTarget): OpenTarget {
  return target.members ? { ...target, members: target.members.map(change) } : change(target);
}

function withAdvice(target: OpenTarget, { role, otherwise }: Grader): OpenTarget {
  if (role !== "judge" || target.kind !== "model") return target;
  const explained = (message: string) =>
    `${THE_RATER}${target.name}, cannot be used: ${message} To use another, name a rater ${HOW}${otherwise ? `, or ${otherwise}` : ""}.`;
  const { authorize } = target;
  return {
    ...target,
    authorize:
      authorize &&
      (() =>
        authorize().catch((thrown) => {
          const lacksKey = thrown instanceof UsageError && thrown.remedy?.action === "set-key";
          throw lacksKey ? new UsageError(explained(thrown.message), thrown.remedy) : thrown;
        })),
    call: (request, options) =>
      target.call(request, options).catch((thrown) => {
        if (!isUnusable(thrown)) throw thrown;
        throw new CaseError(thrown.kind, `${explained(thrown.message)} ${KEEP}`, thrown.reply);
      }),
  };
}

const KEEP = "With --reuse, no reply is bought twice.";
const HOW = "(--rater, or Select Rater in the editor)";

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
    if (isUnusable(thrown)) throw thrown;
    return thrown instanceof CaseError ? thrown.reply : undefined;
  }
}

/** Every call of this judge would fail the same way. A spent budget is not its fault. */
const isUnusable = (thrown: unknown) =>
  thrown instanceof CaseError && ERROR_KINDS[thrown.kind].stops && thrown.kind !== "budget";
