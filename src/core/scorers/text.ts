import { type Excerpt, excerptOf, marked, startsOf } from "../answers/marks.js";
import { fromPython } from "../regex/python-pattern.js";
import { firstMatch } from "../regex/timed-search.js";
import { fail, type Score } from "../scorer.js";
import type { Case } from "../suite.js";
import { fold, plainTypography } from "../typography.js";
import { quote } from "../wording.js";
import { defineCriterion, expectedOf, listOf, texts } from "./criterion.js";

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

/** The output holds the expected answer, or one of the acceptable ones, in any letter case. */
export function contains(testCase: Pick<Case, "expected">, output: string, context?: unknown): Score {
  const answers = expectedOf(testCase).filter((answer) => answer !== "");
  if (answers.length === 0) throw new Error("The expected answer is empty, and every reply contains that.");
  return seek(output, answers, anyFound, context);
}

export const containsCriterion = listCriterion(
  "The reply must contain every one of these, in any letter case.",
  (wanted, found) => {
    const missing = wanted.filter((text) => !found.includes(text));
    return missing.length === 0 ? undefined : `Missing ${missing.map(quote).join(", ")}`;
  },
);

export const containsAnyCriterion = listCriterion(
  "The reply must contain at least one of these, in any letter case.",
  anyFound,
);

export const notContainsCriterion = listCriterion(
  "The reply must contain none of these, in any letter case.",
  (_forbidden, found) => (found.length === 0 ? undefined : `Contains forbidden ${found.map(quote).join(", ")}`),
);

/** Why the reply fails, if it does. */
type Fault = (listed: string[], found: string[]) => string | undefined;

function anyFound(wanted: string[], found: string[]): string | undefined {
  return found.length > 0 ? undefined : `Missing ${wanted.map(quote).join(" or ")}`;
}

function listCriterion(description: string, faultOf: Fault) {
  return defineCriterion({
    schema: texts(description),
    build(value) {
      const listed = listOf(value).filter((text) => text !== "");
      return listed.length > 0
        ? { scorer: (_case, output, context) => seek(output, listed, faultOf, context) }
        : undefined;
    },
  });
}

function seek(output: string, listed: string[], faultOf: Fault, context: unknown): Score {
  const [folded, plain] = [fold(output), fold(plainTypography(output))];
  const places: Excerpt[] = [];
  const found = listed.filter((text) => {
    const sought = plainTypography(text);
    // One who seeks only a dash, a curly quote or an invisible character means that very character.
    const [within, words] =
      /[\p{L}\p{N}]/u.test(sought) || sought === text ? [plain, fold(sought)] : [folded, fold(text)];
    const starts = startsOf(words, within, MOST_PLACES);
    places.push(...starts.map((start) => ({ within, start, end: start + words.length })));
    return starts.length > 0;
  });
  return scoreOf(faultOf(listed, found), output, context ? places : []);
}

const MOST_PLACES = 5;

/** Only a run has a use for marks. A program that calls a scorer itself gives no context, and gets a plain 1. */
function scoreOf(fault: string | undefined, output: string, places: Excerpt[]): Score {
  const verdict = marked(fault === undefined ? { score: 1 } : fail(fault), output, ...places);
  return fault === undefined && !verdict.findings ? 1 : verdict;
}

/** The pattern occurs somewhere in the output. Text is read as Python reads it; a `RegExp` is used as it is. */
export function regex(
  ...patterns: (string | RegExp)[]
): (testCase: unknown, output: string, context?: unknown) => Promise<Score> {
  const compiled = patterns.map((pattern) => (typeof pattern === "string" ? fromPython(pattern) : pattern));
  return async (_case, output, context) => {
    const text = output.normalize();
    const found = await Promise.all(compiled.map((pattern) => firstMatch(pattern, text)));
    const missing = patterns.filter((_, at) => !found[at]).map((p) => (typeof p === "string" ? `/${p}/` : p));
    const places = found.flatMap((span) => (span ? excerptOf(text, span) : []));
    const fault = missing.length === 0 ? undefined : `Does not match ${missing.join(", ")}`;
    return scoreOf(fault, output, context ? places : []);
  };
}

export const regexCriterion = defineCriterion({
  schema: texts("Each pattern must occur somewhere in the reply. Python syntax; start with (?i) to ignore case."),
  build(value) {
    const patterns = listOf(value).filter((pattern) => pattern !== "");
    return patterns.length > 0 ? { scorer: regex(...patterns) } : undefined;
  },
});
