import type { Score } from "../scorer.js";
import type { Case } from "../suite.js";
import { quote } from "../wording.js";
import { defineCriterion } from "./criterion.js";
import { expectedOf, fold, listOf, texts } from "./text-values.js";
import { fail } from "./verdict.js";

/** The output is the expected answer, or one of the acceptable ones: trimmed, and in the same letter case. */
export function exact(testCase: Pick<Case, "expected">, output: string): Score {
  return compare(output, expectedOf(testCase), keepCase);
}

/** As `exact`, in any letter case. */
export function equals(testCase: Pick<Case, "expected">, output: string): Score {
  return compare(output, expectedOf(testCase), fold);
}

export const exactCriterion = sameText("in the same letter case", keepCase);
export const equalsCriterion = sameText("in any letter case", fold);

function sameText(how: string, normal: (text: string) => string) {
  return defineCriterion({
    schema: texts(`The trimmed reply must be this text, or one of these, ${how}.`, 0),
    build(value) {
      const answers = listOf(value);
      if (answers.length === 0) return undefined;
      const longestReply = Math.max(...answers.map(({ length }) => length));
      return { scorer: (_case, output) => compare(output, answers, normal), longestReply };
    },
  });
}

function keepCase(text: string): string {
  return text.normalize();
}

function compare(output: string, answers: string[], normal: (text: string) => string): Score {
  const tidy = (text: string) => normal(text.trim().replaceAll("\r\n", "\n"));
  const given = tidy(output);
  if (answers.some((answer) => tidy(answer) === given)) return 1;
  return fail(`Expected ${answers.map(quote).join(" or ")}, got ${quote(output.trim())}`);
}
