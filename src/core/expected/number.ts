import { findFigures } from "../answers/figures.js";
import { languagesOf } from "../answers/languages.js";
import { matchNumber } from "../answers/match-number.js";
import { toProse } from "../answers/prose.js";
import { isNumericAnswer, parseQuantity } from "../answers/quantities.js";
import { findCommitment } from "./commitment.js";
import { readCode } from "./key-kinds.js";
import { findMentions } from "./mentions.js";
import { readShortText, toKey } from "./short-text.js";
import {
  type Exchange,
  follows,
  isContent,
  type Passage,
  type Reading,
  type Run,
  readingOf,
  type Word,
} from "./words.js";

/** Reads a key that is one number: the amount that the reply commits to, or the year that it names. */
export function readAmount(key: string, accepted: Passage[], exchange: Exchange): Reading {
  const { testCase, reply } = exchange;
  const as = "a number";
  if (exchange.asks(/\b(?:version|release)\b/i) && /^\d+\.\d+0$/.test(key)) return readCode(key, exchange);
  if (isYear(key, exchange)) return { ...readShortText(key, accepted, exchange), as: "a year" };

  const { forms, right, pair } = matchNumber([key], reply, testCase.input);
  const { text: read, at, value } = forms[0] ?? {};
  const [currency, given] = [key, read ?? ""].map((text) => /\p{Sc}/u.exec(text)?.[0]);
  if (currency && given && currency !== given) return { pass: false, as, read, at };
  if (right ?? pair) return { pass: true, as, read: read ?? key, at: (right ?? pair)?.at };
  const counted = CALCULATES.test(reply) ? undefined : countIn(key, value, accepted, exchange);
  if (counted) return { pass: true, as, ...readingOf(exchange.said, counted) };
  return { pass: false, as, read, at, fault: read ? undefined : "commits to no single number" };
}

/** 007 keeps its zeros, a card number has more digits than a double, and 9.7 m is a length, so each is a text. */
export function isAmount(key: string): boolean {
  if (!isNumericAnswer(key) || /^(?:0\d+|\d{16,})$/.test(key)) return false;
  return !/\d ?[a-z]{1,2}$/i.test(key) || parseQuantity(key)?.unit !== undefined;
}

const NUMBERED = /^(?:page|step|question|item|section|table|figure|note|line|part)$/;
const CALCULATES = /=|\d ?[+×*÷/] ?\d|[\\^√π]/;
const REASONS = /\banswer(?::| is)|\b(?:so|therefore|thus|then|now|left|total|remain\w*|wait|actually)\b/i;

function isYear(key: string, exchange: Exchange): boolean {
  if (!/^(?:1\d|20)\d\d$/.test(key) || exchange.asks(/\bhow (?:many|much)\b/i) || CALCULATES.test(exchange.reply))
    return false;
  return (
    exchange.asks(/\b(?:when|year|date)\b/i) ||
    new RegExp(`\\b(?:[Ii]n|[Ss]ince) (?:[A-Z][a-z]+ )?${key}\\b`).test(exchange.reply)
  );
}

/**
 * "It has nine seasons, with 172 episodes" answers "How many seasons?". The number reader, which is made for
 * working, would take the last figure. `read` is the one that it took.
 */
function countIn(written: string, read: number | undefined, accepted: Passage[], exchange: Exchange): Run | undefined {
  const { said, question } = exchange;
  const { words } = said;
  const key = toKey(written);
  const isAsked = (word?: Word) => follows(word) && isContent(word) && question.forms.has(word?.form ?? "");
  const isCount = (at: number) => isAsked(words[at + 1]) || (follows(words[at + 1]) && isAsked(words[at + 2]));
  const numbers = words.slice(0, 80).flatMap(({ number, form, sentence }, at) => {
    const isYear = /^(?:1[5-9]|20)\d\d$/.test(form) && !key.forms.has(form);
    const isNew = at === 0 || !(question.forms.has(form) || isYear || NUMBERED.test(words[at - 1]?.form ?? ""));
    const isAside = /\([^)]*$/.test(said.text.slice(0, words[at]?.start));
    return number && sentence === 0 && isNew && !isAside ? [at] : [];
  });
  const counts = numbers.filter(isCount);
  const isRank = words[numbers[0] ?? -1]?.number === "ordinal" && exchange.asks(/\b(?:rank|place|position)/i);
  const [only, another] = isRank ? numbers.slice(0, 1) : counts.length > 0 ? counts : numbers;
  if (only === undefined || another !== undefined || REASONS.test(said.text.slice(words[only]?.end))) return undefined;
  const count = Number(words[only]?.form);
  // Where the number reader has read this very number, it has also weighed its sign, scale and unit.
  if (read !== undefined && Math.abs(read) === count) return undefined;
  // The digits of 3.5万, 7 pi or "18 değil" are there, and are not that amount.
  const languages = languagesOf(exchange.reply, exchange.testCase.input);
  const figures = findFigures(toProse(exchange.reply, languages), false);
  const isAmongThem = figures.some(({ value, role }) => value === count && !/term|operand|denied/.test(role));
  if (words[only]?.number !== "ordinal" && figures.length > 0 && (!isAmongThem || read === undefined)) return undefined;
  const runs = findMentions(key, said).filter(({ from }) => from === only);
  return findCommitment(exchange, { runs, rivals: [], keys: accepted, isClosed: false }).run;
}
