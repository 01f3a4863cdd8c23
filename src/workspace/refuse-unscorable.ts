import { UsageError } from "../core/errors.js";
import type { OpenTarget } from "./open-targets.js";
import type { RunRequest } from "./run-request.js";

/** Throws a `UsageError` for a criterion that no reply of this model could be scored by, before one is paid for. */
export async function refuseUnscorable(criteria: ReadonlySet<string>, target: OpenTarget, request: RunRequest) {
  if (target.kind !== "model" || request.replay) return;
  const onContext = ["context_recall", "faithfulness"].find((name) => criteria.has(name));
  if (onContext) {
    throw new UsageError(
      `${onContext} checks the documents that a system retrieved, and ${target.name} is a model, which returns none. Run your own system, or take the criterion out.`,
    );
  }
  if (criteria.has("max_latency_ms") && request.batch) {
    throw new UsageError("A batch has no latency, so max_latency_ms cannot be scored. Run without batch.");
  }
  if (
    criteria.has("max_cost_usd") &&
    !mayReportCost(target) &&
    (await target.price?.({ input: 1, output: 1 })) === null
  ) {
    throw new UsageError(`No price is known for ${target.name}, so max_cost_usd cannot be scored. Set its price.`, {
      action: "open-settings",
      setting: "prices",
    });
  }
}

/** These routers put the cost in each reply. */
const mayReportCost = ({ name, settings }: OpenTarget) => /openrouter|pulze/.test(`${name} ${settings?.endpoint}`);
