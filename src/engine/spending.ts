import { UsageError } from "../core/errors.js";
import type { RunEvent } from "../core/run.js";
import { formatCount, formatUsd, plural } from "../core/wording.js";
import { Budget } from "../targets/models/budget.js";
import { SETTINGS } from "../workspace/settings/settings.js";
import { alsoTelling, type RunPlan } from "./engine.js";

/** What runs that nobody confirms one by one have used so far: an agent's, or those on save. Engines may share one. */
export class Spending {
  readonly cap: Budget;
  /** Calls that did not say what they cost, and those that are yet to. */
  private unpricedCalls = 0;

  constructor(maxTokens: number = SETTINGS.budgetMaxTokens.default) {
    this.cap = new Budget(0, maxTokens);
  }

  /**
   * No price bounds what a function, a command, an endpoint or the editor's own model spends unseen, so a count does.
   * Sets the plan's calls aside until it is closed. Throws a `UsageError` if there are too many.
   */
  async hold(plan: RunPlan, most: number, who: string, advice: string): Promise<RunPlan> {
    const jobs: RunPlan["jobs"] = [];
    for (const each of plan.jobs) {
      const isSystem = [each.job.target, ...each.graders].some(({ kind }) => kind === "system");
      if (isSystem || (await plan.estimate([each])).unpriced.length > 0) jobs.push(each);
    }
    let { calls } = await plan.estimate(jobs);
    const left = Math.max(0, most - this.unpricedCalls);
    if (calls > left) {
      const needs = `This needs ${plural(calls, "call")} of unknown cost, and ${who} may make ${formatCount(left)} more.`;
      throw new UsageError(`${needs} ${advice}`);
    }
    this.unpricedCalls += calls;
    let used = 0;
    const count = (event: RunEvent) => {
      if (event.type !== "result") return;
      const { reused, cost_usd, judge_cost_usd } = event.result;
      if (!reused && cost_usd === null) used++;
      if (judge_cost_usd === null) used++;
    };
    return {
      ...plan,
      execute: (options) => plan.execute(alsoTelling(count, options)),
      close: () => {
        this.unpricedCalls -= calls - Math.min(used, calls);
        calls = 0;
        return plan.close();
      },
    };
  }

  /** "$0.02 of $1.00 spent" */
  describe({ usd, calls }: { usd: number; calls: number }): string {
    const unpriced = `, and ${formatCount(this.unpricedCalls)} of ${plural(calls, "call")} of unknown cost made`;
    return `${formatUsd(this.cap.spent)} of ${formatUsd(usd)} spent${this.unpricedCalls > 0 ? unpriced : ""}`;
  }
}
