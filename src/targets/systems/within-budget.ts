import { CaseError } from "../../core/errors.js";
import type { Target } from "../../core/target.js";
import type { Budget, Settle } from "../models/budget.js";
import { type Stops, waitUnlessStopped } from "../waits.js";

/**
 * Counts what a system says that it cost against the budget. Nobody knows that in advance, so each call sets aside as
 * much as the dearest so far, and no more calls are in flight than have ended, or one at first. Model calls that are
 * watched go on the budget themselves, so only what the system reports beyond them is counted here.
 */
export function withinBudget<System extends Target>(system: System, budget: Budget | undefined): System {
  if (!budget) return system;
  let [dearest, open, ended] = [0, 0, 0];
  const waiting = new Set<() => void>();
  const admit = () => {
    for (const start of waiting) {
      if (open >= Math.max(1, ended)) return;
      waiting.delete(start);
      open++;
      start();
    }
  };
  const reserve = async (stops: Stops): Promise<Settle> => {
    const usd = dearest;
    const settle = await budget.reserve(usd, stops);
    if (usd === dearest) return settle;
    // A dearer call ended while this one waited.
    settle(0);
    return reserve(stops);
  };
  const call: Target["call"] = async (request, options) => {
    await waitUnlessStopped<void>(options, (start) => {
      waiting.add(start);
      admit();
      return () => waiting.delete(start);
    });
    let settle: Settle | undefined;
    let cost: number | null = null;
    let counted: number | undefined;
    const onModelCall = (usd: number | null) => {
      // The call would wait for what its own case has set aside.
      settle?.(0);
      counted = (counted ?? 0) + (usd ?? Number.POSITIVE_INFINITY);
    };
    try {
      settle = await reserve(options);
      const reply = await system.call(request, { ...options, onModelCall });
      cost = reply.cost_usd;
      return reply;
    } catch (thrown) {
      if (thrown instanceof CaseError) cost = thrown.reply?.cost_usd ?? (thrown.kind === "invalid_case" ? 0 : null);
      throw thrown;
    } finally {
      if (counted !== undefined) {
        cost = (cost ?? 0) - counted > 1e-9 ? (cost ?? 0) - counted : 0;
        budget.charge(cost);
      }
      dearest = Math.max(dearest, cost ?? 0);
      settle?.(cost);
      open--;
      ended++;
      admit();
    }
  };
  return { ...system, call };
}
