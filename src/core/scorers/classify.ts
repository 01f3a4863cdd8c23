import { Type } from "@sinclair/typebox";
import { marked } from "../answers/marks.js";
import { UsageError } from "../errors.js";
import { ClassNames } from "../expected/class-names.js";
import { isSentence, objectIn } from "../expected/key-kinds.js";
import { suggestName } from "../problem.js";
import type { Scorer, Verdict } from "../scorer.js";
import type { Case } from "../suite.js";
import { listSome, quote } from "../wording.js";
import { type ChoiceSpec, optionReader } from "./choice.js";
import { defineCriterion, expectedOf, listOf } from "./criterion.js";

/** Reads which of these classes the reply names. It passes when that is the case's `expected`, or one of them. */
export function classify(classes: readonly (string | number | boolean)[]): Scorer {
  const names = new ClassNames(classes.map(String));
  if (names.size < 2) throw new UsageError("classify needs at least two different classes");
  return classifyAmong(() => names);
}

export const classifyCriterion = defineCriterion({
  schema: Type.Unsafe<boolean | (string | number | boolean)[]>({
    description:
      'The reply names the class in "expected". Gives a confusion matrix, and precision, recall and F1 by class. ' +
      "List the classes, or write true to take them from the suite's expected values.",
    type: ["boolean", "array"],
    items: { type: ["string", "number", "boolean"], minLength: 1 },
  }),
  build(value) {
    if (value === false) return undefined;
    return { scorer: value === true ? AMONG_THE_SUITE : classify(value), needsExpected: true };
  },
});

/** A suite's classes, found when a reply is first read. They are no part of a case, so a new case outdates no other. */
export function classesOf(cases: () => Iterable<Case>): () => ClassNames {
  let names: ClassNames | undefined;
  function* expectedValues() {
    for (const testCase of cases()) {
      const keys = optionsOf(testCase) ? [] : listOf(testCase.expected ?? []);
      yield* testCase.classes ? keys : keys.filter((key) => key.length <= 100 && !isSentence(key) && !objectIn(key));
    }
  }
  return () => (names ??= new ClassNames(expectedValues()));
}

/** Why a case's expected values cannot be scored by `classify` with this value, if they cannot. */
export function whyNotAClass(expected: string | string[], classes: unknown): string | undefined {
  const keys = listOf(expected);
  if (keys.some(objectIn)) return "classify needs a class as the expected answer, and this is an object.";
  if (!Array.isArray(classes)) return undefined;
  const listed = classes.map(String);
  const stray = keys.find((key) => !listed.includes(key) && !new ClassNames(listed).find(key));
  return stray && `${quote(stray)} is not among the classes of classify.${suggestName(stray, listed)}`;
}

const AMONG_THE_SUITE = classifyAmong((testCase) => testCase.classes?.() ?? new ClassNames(expectedOf(testCase)));

function classifyAmong(namesFor: (testCase: Case) => ClassNames): Scorer {
  const readerFor = (testCase: Case) => {
    // Where a question lists its options, they are the classes, and a reply may name one by its letter.
    const options = optionsOf(testCase);
    if (options) return optionReader(options);
    const names = namesFor(testCase);
    const keys = listOf(testCase.expected ?? []).map((key) => names.find(key));
    return { keys, read: (reply: string, question: string) => names.mentionedIn(reply, question) };
  };
  const scorer = (testCase: Case, output: string): Verdict => {
    const { keys, read } = readerFor(testCase);
    if (keys.length === 0 || keys.includes(undefined))
      throw new Error(`The expected answer ${quote(expectedOf(testCase).join(" | "))} is not among the classes.`);
    const mentions = read(output, testCase.input);
    const named = [...new Set(mentions.map(({ name }) => name))];
    return marked(verdictOn(named, keys as string[]), output, ...mentions.map(({ at }) => at));
  };
  const unanswered = (testCase: Case) => {
    const [expected] = readerFor(testCase).keys;
    return expected === undefined ? undefined : { class: { expected, given: null } };
  };
  return Object.assign(scorer, { unanswered });
}

function verdictOn(named: string[], keys: string[]): Verdict {
  const [given] = named;
  const expected = keys[0] as string;
  const failure = (said: string, found: { given: string | null; several?: true }): Verdict => ({
    pass: false,
    reason: `Expected ${keys.map(quote).join(" or ")}, but the reply names ${said}`,
    findings: { class: { expected, ...found } },
  });
  if (given === undefined) return failure("no class", { given: null });
  if (named.length > 1)
    return failure(`several classes: ${listSome(named.map(quote))}`, { given: null, several: true });
  if (!keys.includes(given)) return failure(quote(given), { given });
  return { pass: true, reason: `Read the class ${quote(given)}`, findings: { class: { expected: given, given } } };
}

const optionsOf = ({ checks }: Case) =>
  checks?.find(({ name }) => name === "choice")?.definition as ChoiceSpec | undefined;
