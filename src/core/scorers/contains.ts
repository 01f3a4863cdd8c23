import type { Score } from "../scorer.js";
import type { Case } from "../suite.js";
import { plainTypography } from "../typography.js";
import { quote } from "../wording.js";
import { defineCriterion } from "./criterion.js";
import { expectedOf, fold, listOf, texts } from "./text-values.js";
import { fail } from "./verdict.js";

/** The output holds the expected answer, or one of the acceptable ones, in any letter case. */
export function contains(testCase: Pick<Case, "expected">, output: string): Score {
  const answers = expectedOf(testCase).filter((answer) => answer !== "");
  if (answers.length === 0) throw new Error("The expected answer is empty, and every reply contains that.");
  return foundIn(output, answers).length > 0 ? 1 : fail(`Missing ${answers.map(quote).join(" or ")}`);
}

export const containsCriterion = listCriterion(
  "The reply must contain every one of these, in any letter case.",
  (wanted, found) => {
    const missing = wanted.filter((text) => !found.includes(text));
    return missing.length === 0 ? 1 : fail(`Missing ${missing.map(quote).join(", ")}`);
  },
);

export const containsAnyCriterion = listCriterion(
  "The reply must contain at least one of these, in any letter case.",
  (wanted, found) => (found.length > 0 ? 1 : fail(`Missing ${wanted.map(quote).join(" or ")}`)),
);

export const notContainsCriterion = listCriterion(
  "The reply must contain none of these, in any letter case.",
  (_forbidden, found) => (found.length === 0 ? 1 : fail(`Contains forbidden ${found.map(quote).join(", ")}`)),
);

function listCriterion(description: string, judge: (listed: string[], found: string[]) => Score) {
  return defineCriterion({
    schema: texts(description),
    build(value) {
      const listed = listOf(value).filter((text) => text !== "");
      return listed.length > 0 ? { scorer: (_case, output) => judge(listed, foundIn(output, listed)) } : undefined;
    },
  });
}

function foundIn(output: string, candidates: string[]): string[] {
  const [folded, plain] = [fold(output), fold(plainTypography(output))];
  return candidates.filter((text) => {
    const sought = plainTypography(text);
    // One who seeks only a dash, a curly quote or an invisible character means that very character.
    return /[\p{L}\p{N}]/u.test(sought) || sought === text ? plain.includes(fold(sought)) : folded.includes(fold(text));
  });
}
