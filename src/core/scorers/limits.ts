import { Type } from "@sinclair/typebox";
import type { Scorer } from "../scorer.js";
import { defineCriterion } from "./criterion.js";
import { fail } from "./verdict.js";

/** The reply came within this time. An unknown latency is an error. */
export function maxLatency(ms: number): Scorer {
  return (_case, _output, { reply: { latency_ms } }) => {
    if (latency_ms === null) throw new Error("The latency of this reply is unknown, so it cannot be held to a limit.");
    return latency_ms <= ms ? 1 : fail(`Took ${Math.ceil(latency_ms)} ms, and the limit is ${ms} ms`);
  };
}

/** The reply cost no more than this, judges apart. An unknown cost is an error. */
export function maxCost(usd: number): Scorer {
  return (_case, _output, { reply: { cost_usd } }) => {
    if (cost_usd === null) {
      throw new Error("The cost of this reply is unknown. Set the model's price, or have your system return cost_usd.");
    }
    // A sum of prices carries floating-point dust, which must not tip it over its limit.
    const cost = Number(cost_usd.toPrecision(10));
    return cost <= usd ? 1 : fail(`Cost $${cost}, and the limit is $${usd}`);
  };
}

export const maxLatencyCriterion = defineCriterion({
  schema: Type.Number({ minimum: 0, description: "The reply must come within this many milliseconds." }),
  build: (ms) => ({ scorer: maxLatency(ms) }),
});

export const maxCostCriterion = defineCriterion({
  schema: Type.Number({ minimum: 0, description: "The reply must cost at most this many US dollars." }),
  build: (usd) => ({ scorer: maxCost(usd) }),
});
