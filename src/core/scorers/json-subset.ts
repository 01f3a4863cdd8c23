import { Type } from "@sinclair/typebox";
import { subsetMismatch } from "../json-subset.js";
import type { Score } from "../scorer.js";
import { defineCriterion } from "./criterion.js";
import { scoreJson } from "./json-valid.js";
import { fail } from "./verdict.js";

/** The output is JSON that has these values. Its objects may have more keys; arrays match item by item. */
export function jsonSubset(expected: object): (testCase: unknown, output: string) => Score {
  return (_case, output) =>
    scoreJson(output, (json) => {
      const mismatch = subsetMismatch(expected, json);
      return mismatch === undefined ? 1 : fail(mismatch);
    });
}

export const jsonSubsetCriterion = defineCriterion({
  schema: Type.Unsafe<Record<string, unknown> | unknown[]>({
    type: ["object", "array"],
    description: "The reply must be JSON that has these values. Its objects may have more keys.",
  }),
  build: (expected) => ({ scorer: jsonSubset(expected) }),
});
