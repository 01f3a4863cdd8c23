import { toProse } from "../answers/prose.js";
import { readChoice } from "../answers/read-choice.js";
import { subsetMismatch } from "../json-subset.js";
import { askJudge, materialOf } from "../judge/ask-judge.js";
import type { ScoreContext, Verdict } from "../scorer.js";
import { scoreJson } from "../scorers/json-valid.js";
import { isNumericAnswer, numericClose } from "../scorers/numeric-close.js";
import { readPassOrScore } from "../scorers/rubric.js";
import { fold } from "../scorers/text-values.js";
import { toScoreEntry } from "../scorers/verdict.js";
import type { Case } from "../suite.js";
import { quote } from "../wording.js";
import { isSentence, objectIn } from "./key-kinds.js";

/** Passes when the reply gives any of the keys. The rater is asked last, and once. */
export async function matchKeys(
  keys: string[],
  testCase: Case,
  reply: string,
  context: Pick<ScoreContext, "ask">,
): Promise<Verdict> {
  const given = keys.find((key) => gives(key, testCase, reply));
  if (given) return { pass: true, reason: `Read ${quote(given)} in ${quote(reply)}` };
  const sentences = keys.filter(isSentence);
  if (sentences.length === 0) {
    return { pass: false, reason: `Expected ${keys.map(quote).join(" or ")}, got ${quote(reply)}` };
  }
  return askJudge(context, {
    instructions: "You decide whether a response gives the same answer as the expected one, in any words.",
    material: materialOf({ ...testCase, expected: sentences }, reply),
    fields: {
      reason: { type: "string", description: "one or two sentences, written before you decide" },
      pass: { type: "boolean", description: "whether the response gives the expected answer" },
    },
    read: (json) => readPassOrScore(json),
  });
}

function gives(key: string, testCase: Case, reply: string): boolean {
  const object = objectIn(key);
  if (object) return scoreJson(reply, (json) => subsetMismatch(object, json) === undefined) === true;
  if (isNumericAnswer(key)) return toScoreEntry(numericClose({ value: key })(testCase, reply)).passed;
  const labels = [..."ABCDEFGHIJ"];
  if (labels.includes(key)) return readChoice(reply, { labels, options: labels.map(() => "") }) === labels.indexOf(key);
  const words = (text: string) =>
    ` ${fold(text)
      .replace(/[^\p{L}\p{N}]+/gu, " ")
      .trim()} `;
  const [said, wanted] = [words(toProse(reply).text), words(key)];
  if (wanted.trim() === "") return reply.trim() === key;
  return isSentence(key) ? said === wanted : said.includes(wanted) && !/ (?:NOT|OR) /.test(said.replace(wanted, " "));
}
