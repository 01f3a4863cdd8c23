import { hasSameValue, isIdentical, resultOf } from "./compare-maths.js";
import { LONGEST_EXPRESSION, nodesOf, parseMaths } from "./parse-maths.js";
import { parseQuantity } from "./quantities.js";
import { readMaths } from "./read-maths.js";

/** Whether a reply's final answer has the value of the key. `read` is the expression that the reply committed to. */
export async function matchMaths(
  key: string,
  reply: string,
  question: string,
): Promise<{ pass: boolean; read?: string }> {
  const answer = readMaths(reply, question);
  if (!answer) return { pass: false };
  const wanted = parseMaths(key.trim().replace(/^\\[([]|\\[)\]]$/g, ""));
  // What the question asks to expand or simplify has the key's value, and is no answer.
  const isEcho = answer.isGiven && !isIdentical(resultOf(wanted), resultOf(answer.maths));
  return { pass: !isEcho && hasSameValue(wanted, answer.maths), read: answer.text };
}

/** Whether a key is a mathematical expression, and not one plain number, a word, a date or an id. */
export function isMathsKey(key: string): boolean {
  const text = key.trim();
  if (text.length > LONGEST_EXPRESSION || /^[A-Z]:\\/.test(text) || parseQuantity(text)?.after === "") return false;
  if (LATEX.test(text))
    return !/(?<![\\a-z{])[a-z]{4,} [a-z]{2,}/i.test(text.replace(/\\(?:text|mbox)\{[^{}]*\}/g, ""));
  if (!SIGNS_OF_MATHS.some((sign) => sign.test(text))) return false;
  const hasWord = /(?<![\\\p{L}])(?!sqrt|sin|cos|tan|log|exp|abs|inf|and|or|ln|pi)[a-z]{2,}(?![\^²³])/iu.test(
    text.replace(/\\(?:text|mbox|mathrm)\s?\{[^{}]*\}|(?<=\d)[a-z]{2,3}(?= ?[-+]|$)|(?<=[-+] ?)[a-z]{2}\b/g, ""),
  );
  return (!hasWord || /[\^√]/.test(text)) && nodesOf(parseMaths(text)).every(({ kind }) => kind !== "unparsed");
}

const LATEX =
  /\\(?:[dt]?frac|sqrt|pi|infty|begin|binom|pm|cup|cdot|times|circ|le|ge|leq|geq|in|int|sum|lim|sin|cos|tan|cot|sec|csc|log|ln|theta|overline|emptyset|varnothing|mathbb|left|langle)(?![a-zA-Z])/;

const NUMBER = String.raw`[-−]?\d+(?:[./]\d+)?`;
/** A dash or a slash alone is no sign, since dates, scores, phone numbers and ids have them. */
const SIGNS_OF_MATHS = [
  /[\w)}][\^²³]|[√∛π∞±∪≤≥∅]|\b(?:sqrt|sin|cos|tan|ln|log|exp) ?[(\d]|\dsqrt|\d ?\*? ?pi\b|\bpi ?[/*]/,
  /(?:\b|\d)[a-z]\)? ?[=<>] ?[-\w(]|^\d.* ?[=<>] ?-?\w/i,
  /(?:\d|\b[a-z]|\d[a-z]{1,2}|\)) ?[+*] ?(?:[\d(]|[a-z]\b)/,
  /\d[a-z] ?[-−/] ?\w|^-?[ntxyz] ?[-−/] ?[\d(a-z]{1,2}$|\b[a-z] [-−] \w|\d ?[-−/] ?\d*[intxyz]\b|\([a-z] ?[-−] ?\w+\)/,
  /^[-−]?\d+[inxyz]$|^-[ixyz]$|^\d+!$|^\d[\dA-F.]*_(?:\d{1,2}|\{\d{1,2}\})$|^-?[\d.]+ ?\\(?:text|mbox|mathrm)/,
  /^\$?(?:[([{]|\\\{) ?[-−([]*(?:[\d.]|inf|[a-z] ?,).*,?.*(?:[)\]]|\})\$?$(?<=,.*)/,
  new RegExp(`^${NUMBER}(?:(?:, ?| and )${NUMBER})+$`),
  /^\$[^$]+\$$/,
];
