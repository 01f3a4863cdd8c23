import { CaseError } from "../../core/errors.js";
import type { Measured } from "../../core/summary.js";
import type { Reply } from "../../core/target.js";
import { plural } from "../../core/wording.js";
import type { RunRequest } from "../planning/run-request.js";
import { type OpenTarget, openTargets, type Targets } from "../targets/open-targets.js";
import type { Workspace } from "../workspace.js";

/** Makes a plan on targets whose calls are counted, and closes them if it cannot be made. */
export function withMeter<Plan>(workspace: Workspace, request: RunRequest, plan: (opened: Metered) => Promise<Plan>) {
  const meter = new Meter();
  const targets = openTargets(workspace, request, meter.wrap);
  return plan({ request, targets, meter }).catch(targets.closeAndThrow);
}

export interface Metered {
  request: RunRequest;
  targets: Targets;
  meter: Meter;
}

/** Counts every call of one optimisation or generation, whoever makes it, and refuses those past the limit. */
export class Meter {
  /** What this attempt bought. */
  readonly made: Measured = { sum: 0, known: 0, unknown: 0 };
  /** With what earlier attempts bought for it, so that a resumed search has the room that it had then. */
  readonly used = { calls: 0, usd: 0 };
  reused = 0;
  limit = Number.POSITIVE_INFINITY;

  reuse({ cost_usd, model_calls }: Bill): void {
    this.reused += model_calls || 1;
    this.used.calls += model_calls || 1;
    this.used.usd += cost_usd ?? 0;
  }

  readonly wrap = (target: OpenTarget): OpenTarget => ({
    ...target,
    call: async (request, options) => {
      if (this.used.calls >= this.limit) {
        throw new CaseError("budget", `Stopped at the limit of ${plural(this.limit, "call")}. Raise it to go on.`);
      }
      this.used.calls++;
      try {
        return this.paid(await target.call(request, options));
      } catch (thrown) {
        const wasSent = thrown instanceof CaseError ? !UNSENT.includes(thrown.kind) : thrown !== options.halt.reason;
        if (wasSent) this.paid((thrown instanceof CaseError && thrown.reply) || { cost_usd: null });
        else this.used.calls--;
        throw thrown;
      }
    },
  });

  private paid<Paid extends Bill>(reply: Paid): Paid {
    // One was counted as it began. An app may have called a model several times in it.
    const calls = reply.model_calls || 1;
    this.used.calls += calls - 1;
    this.made[reply.cost_usd === null ? "unknown" : "known"] += calls;
    this.made.sum += reply.cost_usd ?? 0;
    this.used.usd += reply.cost_usd ?? 0;
    return reply;
  }
}

type Bill = Pick<Reply, "cost_usd" | "model_calls">;

const UNSENT = ["budget", "unreachable"];
