import { hasSameValue, isRounding, resultOf } from "./compare-maths.js";
import {
  announcesAnswer,
  CHECKS,
  CONCLUDES,
  CORRECTS,
  type Context,
  contextOf,
  FILLER,
  IS,
  isDenied,
  OR_ELSE,
  pattern,
  REFUSES,
  type Span,
  SUPPOSES,
  textBefore,
} from "./context.js";
import { FIRST_PLACEHOLDER, findExpressions, PLACEHOLDER } from "./find-expressions.js";
import { languagesOf } from "./languages.js";
import type { Excerpt } from "./marks.js";
import { isIdentical, LONGEST_EXPRESSION, type Maths, nodesOf, parseMaths } from "./parse-maths.js";
import { toProse, withoutEcho, withoutThinking } from "./prose.js";
import { isNumericAnswer } from "./quantities.js";

/** Whether a reply's final answer has the value of the key. `read` is the expression that the reply committed to. */
export function matchMaths(
  key: string,
  reply: string,
  question: string,
): { pass: boolean; read?: string; at?: Excerpt } {
  const answer = readMaths(reply, question);
  if (!answer) return { pass: false };
  const wanted = parseMaths(key.trim().replace(/^\\[([]|\\[)\]]$/g, ""));
  // What the question asks to expand or simplify has the key's value, and is no answer.
  const isEcho = answer.isGiven && !isIdentical(resultOf(wanted), resultOf(answer.maths));
  return { pass: !isEcho && hasSameValue(wanted, answer.maths), read: answer.text, at: answer.at };
}

/** Whether a key is a mathematical expression, and not one plain number, a word, a date or an id. */
export function isMathsKey(key: string): boolean {
  const text = key.trim();
  if (text.length > LONGEST_EXPRESSION || /^[A-Z]:\\/.test(text) || isNumericAnswer(text)) return false;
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

export interface MathsAnswer {
  text: string;
  maths: Maths;
  boxed: boolean;
  /** The question holds the same expression, as "Expand (x+1)^2" does. */
  isGiven: boolean;
  at: Excerpt;
}

/** The expression that a reply finally commits to. Several in a row are one list, whether of roots or of guesses. */
export function readMaths(reply: string, question = ""): MathsAnswer | undefined {
  const givens = findExpressions(question).expressions.map(({ text }) => parseMaths(text));
  const { candidates, words, spelt } = candidatesIn(withoutEcho(withoutThinking(reply), question), question, givens);
  let best: Weighed | undefined;
  for (const candidate of candidates) {
    if (isDenied(candidate)) {
      if (best && isIdentical(resultOf(best.maths), resultOf(candidate.maths))) best = undefined;
      continue;
    }
    const weight = weigh(candidate);
    if (weight > 0 && (!best || overrides({ ...candidate, weight }, best, words))) best = { ...candidate, weight };
  }
  if (!best || (best.weight < FIRMNESS.concluded && REFUSES.test(words))) return undefined;
  if (BOUNDS.test(best.before)) return undefined;
  const lengthTo = (end: number) => spelt(words.slice(0, end)).length;
  return { ...best, at: { within: spelt(words), start: lengthTo(best.start), end: lengthTo(best.end) } };
}

interface Candidate extends Omit<MathsAnswer, "at">, Span, Context {}
type Weighed = Candidate & { weight: number };

const FIRMNESS = { boxed: 6, declared: 5, opening: 4, concluded: 3, stated: 2, loose: 1, aside: 0.5 };

function candidatesIn(reply: string, question: string, givens: Maths[]) {
  const { expressions, words } = findExpressions(reply);
  const languages = languagesOf(words, question);
  const prose = toProse(words, languages);
  const groups: (Span & { text: string; boxed: boolean })[] = [];
  for (const { 0: mark, index } of prose.text.matchAll(PLACEHOLDER)) {
    const expression = expressions[mark.charCodeAt(0) - FIRST_PLACEHOLDER];
    if (!expression) continue;
    const last = groups.at(-1);
    const gap = prose.text.slice(last?.end, index);
    const isListed = last && isList(gap, textBefore(prose.text, last.start, 12));
    // In "3, and 4 is wrong" the second starts a clause of its own.
    if (isListed && !(gap.includes(",") && /^ (?:is|was|would)\b/.test(prose.text.substr(index + 1, 8)))) {
      last.text += `${/\bor\b/.test(gap) ? " or" : ","} ${expression.text}`;
      last.end = index + 1;
      last.boxed ||= expression.boxed;
    } else groups.push({ ...expression, start: index, end: index + 1 });
  }
  // To the rules for words, an expression is one more word.
  const worded = { ...prose, text: prose.text.replace(PLACEHOLDER, "X") };
  const candidates = groups.map((group): Candidate => {
    const maths = parseMaths(group.text);
    const isGiven = maths.kind !== "number" && givens.some((given) => isIdentical(given, maths));
    return { ...group, ...contextOf(worded, group), maths, isGiven };
  });
  const spelt = (text: string) =>
    text.replace(PLACEHOLDER, (mark) => expressions[mark.charCodeAt(0) - FIRST_PLACEHOLDER]?.text ?? mark);
  return { candidates, words: prose.text, spelt };
}

function isList(gap: string, before: string): boolean {
  if (gap === "\n• ") return before.endsWith("• ");
  // The comma in "If x = 2, y = 5" ends the condition.
  if (gap === ", ") return !/\b(?:if|when|since|for|at|with|as|because) $/i.test(before);
  return /^,? and $/.test(gap) || OR_ELSE.test(gap);
}

const STATES = pattern(
  String.raw`(?:\b(?:${IS}|it's|equals?|gives?(?: us)?|gets?|yields?|obtain|have|find|as|(?:simplif|evaluat|reduc|expand|factor|com)\w+ (?:out )?(?:in)?to)|[:=≈→])`,
  FILLER,
);
const IN_ASIDE =
  /(?:\b(?:since|because|where|when|whenever|if|using|given|assuming|note|recall|as long as)\b(?:(?!, |\b(?:then|so)\b).)*|\([^)]*|\b(?:for(?: all| any)?|at|with|of|from|by|than|and) )$/i;
/** After these, the answer is some other amount. */
const BOUNDS =
  /\b(?:is|are|be|answer:) (?:(?:more|less|greater|smaller|larger|bigger) than|twice|double|half(?: of)?) $/i;

function weigh({ before, after, lead, opensLine, start, boxed, maths, isGiven }: Candidate): number {
  if (after.endsWith("?")) return 0;
  if (SUPPOSES.test(before) && !/, (?:then |we |the )/.test(before) && !boxed) return FIRMNESS.aside;
  if (boxed) return FIRMNESS.boxed;
  const isSubject = /^ (?:is|are|equals)\b/.test(after);
  const isNamed = /^ is (?:the|our|my) (?:\w+ )?(?:answer|result|solution)/.test(after);
  if (isNamed || (announcesAnswer(lead) && !isSubject))
    return SUPPOSES.test(before) ? FIRMNESS.stated : FIRMNESS.declared;
  const isRelation = maths.kind === "relation" || (maths.kind === "group" && maths.parts[0]?.kind === "relation");
  const isStated = STATES.test(lead);
  if (IN_ASIDE.test(before) && !(/\bat $/.test(before) && !isRelation)) return FIRMNESS.aside;
  if (isGiven || (maths.kind === "symbol" && !isStated)) return isStated ? FIRMNESS.loose : FIRMNESS.aside;
  const isAlone = opensLine && !/\p{L}/u.test(before + after);
  if (isAlone && start < 3 && !isRelation) return FIRMNESS.opening;
  if (!(isStated || isRelation || isAlone)) return FIRMNESS.loose;
  return CONCLUDES.test(lead) || CONCLUDES.test(before) ? FIRMNESS.concluded : FIRMNESS.stated;
}

const COMMENTS =
  /^\W*(?:this|that|these|which|indeed|here|in other words|equivalently|numerically|as a decimal|in decimal|you can)\b|\b(?:also|approximately|about|roughly)\b/i;
const EXPLAINS = /\b(?:explanation|here(?:'s| is) (?:how|why)|to see (?:this|why)|proof|substituting (?:\w+ )?back)\b/i;

function overrides(later: Weighed, best: Weighed, words: string): boolean {
  const between = words.slice(best.end, later.start);
  if (later.weight >= FIRMNESS.stated && CORRECTS.test(between)) return true;
  if (isRounding(resultOf(later.maths), resultOf(best.maths)) && !later.boxed) return false;
  const isMiddling = ({ weight }: Weighed) => weight >= FIRMNESS.stated && weight < FIRMNESS.declared;
  if (!isMiddling(later) || !isMiddling(best)) return later.weight >= best.weight;
  if (later.weight === FIRMNESS.concluded) return later.maths.kind !== "relation" || !CHECKS.test(between);
  const isRemark = COMMENTS.test(later.before) && !/\b(?:gives?|yields?|means|to)\b/.test(later.before);
  return best.weight !== FIRMNESS.opening && !isRemark && !CHECKS.test(between) && !EXPLAINS.test(between);
}
