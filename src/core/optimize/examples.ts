import { UsageError } from "../errors.js";
import { type Group, groupBy } from "../group-by.js";
import { hashOf } from "../hash.js";
import type { Case } from "../suite.js";
import { formatCount, plural } from "../wording.js";

/** What the search knows of a case, whichever prompt it is asked with. */
export interface Example {
  /** Among the cases of the run. A case's id may change with its prompt. */
  place: number;
  /** The same for duplicates, and for as long as the case asks the same. */
  key: string;
  /** The case's own texts, without the prompt around them. */
  question: string[];
  variables?: Record<string, unknown>;
  answers: string[];
  /** Its answer is one of a set of classes. */
  classifies: boolean;
  mustPass: boolean;
}

/** `isSent` tells the variables that reach the model or the app other than through the case's messages. */
export function exampleOf(testCase: Case, place: number, isSent: (variable: string) => boolean): Example {
  const { input, history, vars = {}, inputs, attachments, expected = [], checks = [] } = testCase;
  // A template may be reworded, so only what fills it in is the case's own.
  const isFilledIn = testCase.templated && Object.keys(vars).length > 0;
  const filledIn = Object.entries(vars).filter(([name]) => isFilledIn || isSent(name));
  const own = isFilledIn ? [] : [history?.map(({ content }) => content), input];
  const later = testCase.turns?.slice(1).map((turn) => (turn.templated ? turn.vars : turn.input));
  const question = [...new Set(textsIn([own, filledIn.map(([, value]) => value), inputs, later, testCase.user?.goal]))];
  const answering = checks.filter(({ name }) => /^(contains|contains_any|equals|exact)$/.test(name));
  return {
    place,
    key: hashOf([[...new Set(question.map(plainWords))].sort(), attachments?.map((each) => each.hash())]),
    question,
    variables: filledIn.length > 0 ? Object.fromEntries(filledIn) : undefined,
    answers: textsIn([expected, answering.map(({ definition }) => definition)]),
    classifies: testCase.classes !== undefined,
    mustPass: testCase.mustPass === true,
  };
}

function textsIn(data: unknown): string[] {
  if (typeof data === "object" && data !== null) return Object.values(data).flatMap(textsIn);
  return data === undefined || data === null ? [] : [String(data)];
}

/** Lower case, with one space for whatever is between words. */
export function plainWords(text: string): string {
  return (text.normalize("NFKC").toLowerCase().match(WORD) ?? [text.trim()]).join(" ");
}

/** Scripts that put no space between words count a word for each character. */
const WORD = /[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Thai}]|[\p{L}\p{M}\p{N}]+/gu;

export interface Split {
  /** For the writer to read, and to choose among its prompts. */
  open: Example[];
  /** For the final test alone: a list of duplicates for each question. */
  heldOut: Example[][];
}

/**
 * A case's side depends on its own hash alone, so neither another run nor a new case moves it. Both sides are in the
 * order of the hashes, which is as good as shuffled. Throws a `UsageError` where there are too few.
 */
export function splitExamples(examples: Example[]): Split {
  const inOrder = examples.toSorted((a, b) => Number(a.key > b.key) - Number(a.key < b.key));
  const questions = groupBy(inOrder, ({ key }) => key);
  const isHeldOut = ([{ key }]: Group<Example>) => Number.parseInt(key.slice(-6), 16) < HELD_OUT_SHARE * 16 ** 6;
  const heldOut = questions.filter(isHeldOut);
  const open = questions.filter((alike) => !isHeldOut(alike));
  const lacking = Math.max(
    (LEAST_HELD_OUT - heldOut.length) / HELD_OUT_SHARE,
    (LEAST_OPEN - open.length) / (1 - HELD_OUT_SHARE),
  );
  if (lacking > 0) {
    const more = Math.ceil(lacking);
    throw new UsageError(
      `Too few cases to tell a better prompt from luck: about ${formatCount(questions.length + more)} are needed, so add ${more} or more. ` +
        `Of the ${plural(questions.length, "different case")} with this prompt, ${heldOut.length} would be held out for the final test, ` +
        `which needs ${LEAST_HELD_OUT}; the search needs ${LEAST_OPEN} others. Nothing was spent.`,
      { action: "add-cases", count: Math.max(USEFUL_COUNT - questions.length, 2 * more) },
    );
  }
  // A duplicate tells the search little that is new, so those come last.
  return { open: [...open.flatMap((alike) => alike.slice(0, 1)), ...open.flatMap((alike) => alike.slice(1))], heldOut };
}

const HELD_OUT_SHARE = 0.4;
/** The paired test shows nothing before six cases have changed for the better. */
export const LEAST_HELD_OUT = 8;
const LEAST_OPEN = 4;
/** With the least that will do, only a gain of 75 points could show. With this many, one of 25 can. */
const USEFUL_COUNT = 60;
