import { CaseError, ERROR_KINDS, type ErrorKind, messageOf } from "../errors.js";
import { hashSideRequest } from "../hash.js";
import type { Result, ResultError, SideCall } from "../result.js";
import type { Stop } from "../run.js";
import type { Reply, Request, Target } from "../target.js";
import { withThinkingApart } from "../thinking.js";
import type { Job, Signals } from "./job.js";
import type { Turn } from "./to-row.js";

export interface CaseControl extends Signals {
  stopWith(stop: Stop): void;
  onUnscored(result: Result): void;
}

/** Every call of a case goes through here, so that stored replies serve models, judges and tool steps alike. */
export function callsOf(job: Job, { testCase, repeat }: Turn, control: CaseControl) {
  const { signal, halt } = control;
  const stored = (target: Target, hash: string) => {
    const found = job.stored?.find(hash, target.reusable, testCase.id);
    return found && answerIn(found);
  };

  const direct = async (target: Target, request: Request, hash: string, urgent?: boolean): Promise<Reply> => {
    const found = stored(target, hash);
    if (found) return found;
    if (job.replay) {
      const why = target.reusable ? "" : " A system's replies are replayed only if it declares `depends_on`.";
      throw new CaseError("missing_reply", `No reply of ${target.name} to this request is stored.${why}`);
    }
    return answerIn(await target.call(request, { signal, halt, hash, urgent, caseId: testCase.id }));
  };

  const aside = async (target: Target, request: Request, role: SideCall["role"], into: SideCall[]) => {
    const hash = hashSideRequest(role, target, request, repeat);
    const reply = await direct(target, request, hash, role !== "step" || into.length > 0);
    into.push({ ...reply, hash, role });
    return reply;
  };

  /** What a call or a scorer threw, as a row's error. One that every later call would meet stops the run. */
  const errorOf = (thrown: unknown, fallback: ErrorKind): ResultError => {
    if (thrown instanceof CaseError) {
      const error = { kind: thrown.kind, message: thrown.message };
      if (ERROR_KINDS[thrown.kind].stops) control.stopWith(error);
      return error;
    }
    const cancelled = halt.aborted && (thrown === halt.reason || signal.aborted);
    return cancelled ? UNSCORED : { kind: fallback, message: messageOf(thrown) };
  };

  return { stored, direct, aside, errorOf };
}

/** Whatever gave the reply, and whichever version stored it, its thinking is not scored. */
function answerIn(given: Reply): Reply {
  const reply = withThinkingApart(given);
  if (reply.thinking && !reply.output.trim() && !reply.tool_calls?.length) {
    throw new CaseError("truncated", "The reply holds thinking, and ended before the answer began.", reply);
  }
  return reply;
}

export type CaseCalls = ReturnType<typeof callsOf>;

export const UNSCORED: ResultError = { kind: "unscored", message: "The run ended before this case was scored." };
