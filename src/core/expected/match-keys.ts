import { marked } from "../answers/marks.js";
import { isMathsKey, matchMaths } from "../answers/match-maths.js";
import type { Choices } from "../answers/option-mentions.js";
import type { ScoreContext, Verdict } from "../scorer.js";
import type { Case } from "../suite.js";
import { quote } from "../wording.js";
import { letterOf, listedOptions, readLetter, readListedChoice } from "./choice.js";
import { closestOf, compareByField, readFields } from "./fields.js";
import { isCode, isSentence, objectIn, readCode } from "./key-kinds.js";
import { isAmount, readAmount } from "./number.js";
import { rateMeaning, readSameText } from "./sentence.js";
import { readShortText, toKey } from "./short-text.js";
import { ASKS_FOR_WORD } from "./vocabulary.js";
import { Exchange, type Passage, type Reading } from "./words.js";
import { polarityOf, readYesNo } from "./yes-no.js";

/** Passes when the reply gives any of the keys. The rater is asked last, and once for all the sentences. */
export async function matchKeys(
  keys: string[],
  testCase: Case,
  reply: string,
  context: Pick<ScoreContext, "ask">,
): Promise<Verdict> {
  const expected = `Expected ${keys.slice(0, 3).map(quote).join(" or ")}${keys.length > 3 ? ` or ${keys.length - 3} more` : ""}`;
  const shown = reply.trim();
  if (shown === "") {
    const findings = compareByField(keys.map(objectIn).find(Boolean), undefined);
    return { pass: false, reason: `${expected}, but the reply is empty`, findings };
  }
  if (keys.includes(shown)) {
    const object = objectIn(shown);
    return { pass: true, reason: `Read ${quote(shown)} as the same text`, findings: compareByField(object, object) };
  }

  const exchange = new Exchange(testCase, reply);
  const choices = listedOptions(testCase.input);
  const accepted = keys.filter((key) => key.length <= LONGEST_SHORT_TEXT).map(toKey);
  const failures: Reading[] = [];
  const sentences: string[] = [];
  for (const key of keys) {
    const reading = readKey(key, choices, accepted, exchange);
    const { pass, read = key, as, at, findings } = reading;
    if (pass) {
      const where = read === shown ? "" : ` in ${excerpt(shown, read)}`;
      const forKey = read.toLowerCase() === key.toLowerCase() ? "" : `, which gives ${quote(key)}`;
      return marked({ pass, reason: `Read ${quote(read)}${where} as ${as}${forKey}`, findings }, reply, at);
    }
    if (reading.open) sentences.push(key);
    failures.push(reading);
  }
  if (sentences.length > 0) return rateMeaning(sentences, exchange, context);

  const telling = closestOf(failures.filter(({ fault, read }) => fault ?? read));
  const { as, read, at, fault, findings } = telling ?? (failures[0] as Reading);
  // Two objects in quotes would push the one thing of use out of sight.
  if (findings && fault?.startsWith("differs")) return { pass: false, reason: `The reply ${fault}`, findings };
  const finding = fault ?? (read === undefined ? "does not give it" : `gives ${quote(read)}`);
  const reason = `${expected}. Read as ${as}, the reply ${excerpt(shown, read)} ${finding}`;
  return marked({ pass: false, reason, findings }, reply, at);
}

/** Long working ends with its result, so it is quoted where it last has the number that was read. */
function excerpt(reply: string, read = ""): string {
  const at = reply.length > 80 && /\d/.test(read) ? reply.lastIndexOf(read) : -1;
  if (at <= 50) return quote(reply);
  return quote(`…${reply.slice(at - 50, at).replace(/^\S*\s*/, "")}${reply.slice(at)}`);
}

function readKey(key: string, choices: Choices | undefined, accepted: Passage[], exchange: Exchange): Reading {
  const object = objectIn(key);
  if (object) {
    const reading = readFields(object, exchange);
    // [0, 1] may be an interval.
    if (reading.pass || !Array.isArray(object) || !isMathsKey(key)) return reading;
    const maths = readExpression(key, exchange);
    return maths.pass ? maths : reading;
  }
  const listed = choices && readListedChoice(key, choices, exchange);
  if (listed) return listed;
  const letter = letterOf(key);
  if (letter) return readLetter(letter, exchange);
  const polarity = polarityOf(key);
  if (polarity !== undefined && !exchange.asks(ASKS_FOR_WORD)) return readYesNo(polarity, exchange);
  if (isSentence(key)) return readSameText(key, exchange);
  if (isMathsKey(key)) return readExpression(key, exchange);
  if (isAmount(key)) return readAmount(key, accepted, exchange);
  if (isCode(key) || key.length > LONGEST_SHORT_TEXT) return readCode(key, exchange);
  return readShortText(key, accepted, exchange);
}

/** A longer key that is no sentence is data, and is compared sign by sign. */
const LONGEST_SHORT_TEXT = 1000;

function readExpression(key: string, { reply, testCase }: Exchange): Reading {
  return { ...matchMaths(key, reply, testCase.input), as: "a mathematical expression" };
}
