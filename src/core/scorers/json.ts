import { Type } from "@sinclair/typebox";
import { readJson } from "../answers/read-json.js";
import { subsetMismatch } from "../loose-json.js";
import { fail, type Score, toScoreEntry } from "../scorer.js";
import { defineCriterion } from "./criterion.js";

export function jsonValid(_case: unknown, output: string): Score {
  return scoreJson(output, () => 1);
}

export const jsonValidCriterion = defineCriterion({
  schema: Type.Boolean({ description: "The reply, or its fenced code block, must be valid JSON." }),
  build: (wanted) => (wanted ? { scorer: jsonValid } : undefined),
});

/** The best score of the JSON values in a reply. A reply with none fails. */
export function scoreJson(output: string, score: (json: unknown) => Score): Score {
  const { values, fault } = readJson(output);
  if (fault) return fail(fault);
  return values.map(score).reduce((best, next) => (toScoreEntry(next).value >= toScoreEntry(best).value ? next : best));
}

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
