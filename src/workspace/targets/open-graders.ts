import { CaseError, ERROR_KINDS, UsageError } from "../../core/errors.js";
import { membersOf } from "../../core/judge/panel.js";
import { type Grader, graderKey } from "../../core/scorer.js";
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
        const stops = thrown instanceof CaseError && ERROR_KINDS[thrown.kind].stops && thrown.kind !== "budget";
        throw stops ? new CaseError(thrown.kind, `${explained(thrown.message)} ${KEEP}`, thrown.reply) : thrown;
      }),
  };
}

const KEEP = "With --reuse, no reply is bought twice.";
const HOW = "(--rater, or Select Rater in the editor)";
