import { Type } from "@sinclair/typebox";
import { messageOf } from "../errors.js";
import { isRecord, jsonIn, MOST_NESTED, subsetMismatch } from "../loose-json.js";
import { fail, type Score, toScoreEntry } from "../scorer.js";
import { defineCriterion } from "./criterion.js";

export function jsonValid(_case: unknown, output: string): Score {
  return scoreJson(output, () => 1);
}

export const jsonValidCriterion = defineCriterion({
  schema: Type.Boolean({ description: "The reply, or its fenced code block, must be valid JSON." }),
  build: (wanted) => (wanted ? { scorer: jsonValid } : undefined),
});

/**
 * Scores the JSON that a reply is, or holds in fenced blocks. A reply with none fails. Of blocks with the same keys
 * the last counts, as it corrects the others; blocks with other keys are other things, and the best one counts.
 */
export function scoreJson<Scored extends Score>(output: string, score: (json: unknown) => Scored): Scored | Score {
  const whole = jsonIn(output.trim());
  if (whole !== undefined) return score(whole);
  const blocks = blocksIn(output);
  const marked = blocks.filter(({ language }) => /^json[c5]?$/.test(language));
  const texts = (marked.length > 0 ? marked : blocks.filter(({ language }) => !language)).map(({ text }) => text);
  const values = texts.map(jsonIn).filter((json) => json !== undefined);
  try {
    // An earlier block must not stand in for an answer that is broken.
    if (marked.length > 0 || values.length === 0) JSON.parse(texts.at(-1) ?? output.trim());
  } catch (thrown) {
    return fail(`Not valid JSON: ${messageOf(thrown)}`);
  }
  const isTooDeep = values.length === 0 || (marked.length > 0 && jsonIn(texts.at(-1) ?? "") === undefined);
  if (isTooDeep) return fail(`The JSON is nested more than ${MOST_NESTED} deep`);
  const shapeOf = (json: unknown) => (isRecord(json) ? JSON.stringify(Object.keys(json).sort()) : typeof json);
  const scores = [...new Map(values.map((json) => [shapeOf(json), json])).values()].map(score);
  return scores.reduce((best, next) => (toScoreEntry(next).value >= toScoreEntry(best).value ? next : best));
}

/** A fence closes at the first like it that is not inside a JSON string, which may itself hold three backticks. */
function blocksIn(output: string): { language: string; text: string }[] {
  const blocks = [];
  const opening = /(`{3,9}|^~{3,9})[ \t]*(json(?=[\d"])(?!5\s)|[a-z][\w+#-]*)?(?: +[\w-]+=[^\n]*)?/gim;
  for (let open = opening.exec(output); open; open = opening.exec(output)) {
    const [, fence = "", language = ""] = open;
    const start = opening.lastIndex;
    const closing = new RegExp(String.raw`"(?:[^"\\\n]|\\.){0,100000}"?|(${fence}+)`, "g");
    closing.lastIndex = start;
    let close = closing.exec(output);
    while (close && !close[1]) close = closing.exec(output);
    if (!close) break;
    blocks.push({ language: language.toLowerCase(), text: output.slice(start, close.index) });
    opening.lastIndex = closing.lastIndex;
  }
  return blocks;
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
