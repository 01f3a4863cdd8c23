import { type Rewrites, rewrite } from "../typography.js";
import { resultOf } from "./compare-maths.js";
import { announcesAnswer, CHECKS, CONCLUDES, CORRECTS, REFUSES, SUPPOSES, textBefore } from "./context.js";
import { evaluate, hasVariables } from "./evaluate-maths.js";
import { beforeExpression, type Figure, findFigures, restates } from "./figures.js";
import { languagesOf, toEnglish } from "./languages.js";
import { type Excerpt, excerptOf } from "./marks.js";
import { type MathsAnswer, readMaths } from "./match-maths.js";
import { toProse, withoutEcho } from "./prose.js";
import { findQuantities, type Quantity } from "./quantities.js";

/**
 * The number that a reply finally commits to, first as written and then in any other form that it may take: "16.52%,
 * or 16.5% rounded" has two, and so has "a fall of 3", which is 3 or -3. A hedge or a refusal has none.
 */
export function readNumber(reply: string, question = ""): ReadNumber[] {
  const languages = languagesOf(reply, question);
  const said = rewrite(withoutEcho(reply, question), NOTATIONS);
  const prose = toProse(said, languages);
  const { text } = prose;
  const asked = toEnglish(question.slice(-600), languages);
  const figures = findFigures(prose, /\b(?:what|which) year\b|^when (?:did|was)\b/i.test(asked));
  const givens = findQuantities(asked).map(({ value }) => value);
  const askedWords = keywords(asked);

  let best: Point | undefined;
  for (const sentence of bySentence(figures)) {
    const figure = pointOf(sentence, givens, text);
    const denies = ({ role, value, before, after }: Figure) =>
      role === "denied" &&
      value === best?.figure.value &&
      /\b(?:answer|it|that|wrong|incorrect)\b/i.test(before + after);
    if (!figure) {
      if (sentence.some(denies)) best = undefined;
      continue;
    }
    const relevance = [...keywords(`${figure.lead} ${figure.after}`)].filter((word) => askedWords.has(word)).length;
    const point = { figure, sentence, relevance, weight: weigh(figure, !best, figures, text) };
    if (!best || overrides(point, best, text)) best = point;
  }
  if (!best || best.figure.role === "term" || boxesExpression(reply)) {
    const answer = readMaths(reply, question);
    const isWholeReply = !best && answer?.text === said.replace(/^[\s$]{1,4}|[\s$.]{1,4}$/g, "");
    if (answer?.boxed || isWholeReply) return evaluatedQuantities(answer);
    // Where only the number of "7 factorial" is read as mathematics, it is not the whole answer.
    if (best?.figure.role === "term") return answer?.maths.kind === "number" ? [] : evaluatedQuantities(answer);
  }
  if (!best || best.figure.role === "range" || isRefused(best, text)) return [];
  return formsOf(best, text)
    .flatMap(withEitherSign)
    .map((form) => ({ ...form, at: excerptOf(text, form) }));
}

export type ReadNumber = Quantity & { at: Excerpt };

const NOTATIONS: Rewrites = [
  // The last line of a worked solution in the "Q: … A: …" style.
  [/(?<=^|\n)A:(?=[^\n]{1,80}\s{0,8}$)/, "Answer:"],
  // Where the mathematics ends, so does any doubt that the mark is a factorial.
  [/(?<=\d)!(?=[$}]|\\[)\]])/g, "!!"],
];

/** Whether the last box has more in it than a number and its unit: a root, a power, a fraction, a list. */
function boxesExpression(reply: string): boolean {
  const box = reply.substr(reply.lastIndexOf("\\boxed"), 700);
  return BOXED_EXPRESSION.test(box) && !BOXED_MEASURE.test(box);
}

const BOXED_MEASURE =
  /^\\boxed ?\{(?:\w ?= ?)?-?[\d.]+(?: ?\\(?:times|cdot) ?10\^\{?-?\d+\}?)?(?:(?:[ ~]|\\[ ,;]){0,4}\\(?:text|mathrm|mbox)\{(?! ?(?:or|and)\b)| [a-z]+\/[a-z])/;
const BOXED_EXPRESSION =
  /^\\boxed ?\{(?:[^{}]|\{[^{}]{0,80}\}){0,80}?(?:\\(?:sqrt|pi|[dt]?frac|binom|overline|pm|infty|begin)|\^\{?[-\d]|\d ?[!+_]|\d, |, ?-|\dt\})/;

/** An answer that is left as an expression counts by its value, so 2^10 is 1024 and 7√3 is not 7. */
function evaluatedQuantities(answer: MathsAnswer | undefined): ReadNumber[] {
  if (!answer) return [];
  let result = resultOf(answer.maths);
  const isPercent = result.kind === "measure" && result.unit === "%";
  while (result.kind === "measure") [result] = result.parts;
  // A question that says "Compute 2^10" is not answered by 2^10.
  const isEcho = answer.isGiven && !/^-?(?:\\[dt]?frac\{\d+\}\{\d+\}|\d+\/\d+)$/.test(answer.text);
  const amount = isEcho || hasVariables(result) ? undefined : evaluate(result);
  if (amount?.im !== 0 || !Number.isFinite(amount.re)) return [];
  const value = amount.exact ? amount.re : Number(amount.re.toPrecision(14));
  const { text, at } = answer;
  return [{ value, unit: isPercent ? "percent" : undefined, text, at, step: 0, bracketed: false, start: 0, end: 0 }];
}

/** The figure that a sentence is there to give. */
interface Point {
  figure: Figure;
  sentence: Figure[];
  weight: number;
  /** How many of the question's words the sentence repeats. */
  relevance: number;
}

/** How firmly a sentence commits to its figure. */
const FIRMNESS = {
  /** "The answer is 42", `\boxed{42}`. */
  declared: 6,
  /** The reply starts with it and then explains it. */
  opening: 5,
  /** "Therefore it is 42", "6 × 7 = 42", "it is **42**". */
  derived: 4,
  /** "It is 42". */
  stated: 3,
  /** An entry in a list, or a figure in a note. */
  listed: 2,
  aside: 1,
};

function bySentence(figures: Figure[]): Figure[][] {
  const sentences: Figure[][] = [];
  for (const [index, figure] of figures.entries()) {
    const previous = figures[index - 1];
    if (previous && figure.start < previous.end + previous.after.length) sentences.at(-1)?.push(figure);
    else sentences.push([figure]);
  }
  return sentences;
}

const SALIENCE = { result: 3, stated: 2, term: 2, range: 2, loose: 1, aside: 0 };
const MOVES_ON = /\b(?:so|therefore|thus|hence|then|wait|actually)\b|\b(?:and|but)\b.*\b(?:now|total)\b/i;

/** A sentence gives its point first and its details after, unless it goes on to work something out. */
function pointOf(sentence: Figure[], givens: number[], text: string): Figure | undefined {
  let point: Figure | undefined;
  let highest = Number.NEGATIVE_INFINITY;
  for (const figure of sentence) {
    const { role, bold, after, value, unit } = figure;
    if (role === "operand" || role === "denied" || after.endsWith("?")) continue;
    const between = point ? text.slice(point.end, figure.start) : "";
    if (point?.role !== "aside" && /\b(?:because|since)\b/.test(between) && !MOVES_ON.test(between)) break;
    const isAmount = unit !== undefined || /[$€£.]/.test(figure.text);
    const salience =
      SALIENCE[role] +
      (announces(figure) ? 5 : 0) +
      (bold ? 1.5 : 0) +
      (role === "loose" && isAmount ? 0.5 : 0) -
      (role !== "result" && givens.includes(value) ? 1.25 : 0);
    const continues = (role !== "aside" && MOVES_ON.test(between)) || /^ ?[=≈] ?$/.test(between);
    if (continues || salience > highest || (salience === highest && role === "result"))
      [point, highest] = [figure, salience];
  }
  return point;
}

function announces({ role, lead }: Figure): boolean {
  return announcesAnswer(role === "term" ? beforeExpression(lead) : lead);
}

function weigh(figure: Figure, isFirst: boolean, figures: Figure[], text: string): number {
  const { role, before, after, bold, opensLine, start, end } = figure;
  const isEntry = /^[•|]/.test(before);
  const supposed = SUPPOSES.test(before) || SIDE_NOTE.test(before);
  const isUnderAnswer = (role === "result" || bold) && /\banswer(?::| is\b)/i.test(before);
  if ((announces(figure) && !(isEntry && /\p{L}/u.test(after))) || isUnderAnswer)
    return supposed ? FIRMNESS.stated : FIRMNESS.declared;
  if (role === "aside") return FIRMNESS.aside;
  if (supposed && !/^(?:so|therefore|thus),? if/i.test(before)) return FIRMNESS.listed;

  const alone = opensLine && !isEntry && /^[^\p{L}\d:]*(?:\p{L}+\.?)?$/u.test(after);
  if (isFirst && alone && start < 3) return FIRMNESS.opening;
  if (isFirst && role !== "result" && !isEntry) {
    const explained = EXPLAINS.test(text.slice(end + after.length, end + after.length + 80));
    const isInput = figures.some((other) => other.role === "operand" && other.value === figure.value);
    if ((explained || (bold && start === before.length && !before.endsWith(": "))) && !isInput) return FIRMNESS.opening;
  }
  const closes = alone && end + after.length >= text.length - 1;
  if (role === "result" || CONCLUDES.test(before) || /^\W*answer:/i.test(before) || closes || bold)
    return FIRMNESS.derived;
  return isEntry ? FIRMNESS.listed : FIRMNESS.stated;
}

const EXPLAINS =
  /^[.!\s]*(?:(?:this|that|it)\b.{0,30}\b(?:calculated|computed|derived|found|obtained|based|comes|taken|reported|shown)|here(?:'s| is) (?:how|why|the)|explanation|calculation|breakdown|working)/i;
const SIDE_NOTE =
  /^\W*(?:(?:please )?note\b|for (?:comparison|context|reference)|(?:by|in) (?:comparison|contrast)|alternatively|keep in mind|(?:to |let's |let me )?(?:double-)?(?:check|verif)|source)|\b(?:previous|prior) year\b/i;
const COMMENTS =
  /^\W*(?:this|that|these|it (?:was|rose|fell|grew|is (?:up|down))|specifically|in other words|(?:in|for) (?:FY ?)?(?:19|20)\d\d)\b|\b(?:also|typical\w*|industry|benchmark)\b/i;

function overrides(later: Point, best: Point, text: string): boolean {
  const { before, start, role } = later.figure;
  const between = text.slice(Math.max(best.figure.end, start - 1500), start);
  if (later.weight >= FIRMNESS.stated && CORRECTS.test(between)) return true;
  const concludes = CONCLUDES.test(before) && later.weight === FIRMNESS.derived;
  const isCheck =
    CHECKS.test(between) ||
    (/^ ?[✓✔]/.test(later.figure.after) &&
      later.sentence.some(({ role, value }) => role === "operand" && value === best.figure.value));
  if (isCheck && best.weight >= FIRMNESS.derived && later.weight < FIRMNESS.declared && !concludes) return false;
  if (best.weight === FIRMNESS.opening && concludes) return !best.figure.opensLine && later.relevance >= best.relevance;
  if (!concludes && later.weight < FIRMNESS.declared && isEvidence(later, best, between)) return false;
  if (later.weight === FIRMNESS.stated && best.weight <= FIRMNESS.derived && best.weight >= FIRMNESS.stated) {
    // A sentence after the working is its conclusion, unless it only comments on what came before.
    if (COMMENTS.test(before) || role === "range") return later.relevance > best.relevance + 1;
    if (best.weight === FIRMNESS.stated) return later.relevance >= best.relevance;
    const settled = CONCLUDES.test(best.figure.before) || (best.figure.bold && !best.figure.before.endsWith(": "));
    return !settled || later.relevance > best.relevance;
  }
  return later.weight >= best.weight;
}

/** Lines such as "Revenue: 200" below an opening statement back it up, as long as nothing is worked out from them. */
function isEvidence({ figure, sentence }: Point, best: Point, between: string): boolean {
  const opens = best.figure.start === best.figure.before.length && best.figure.role === "stated";
  const isLine =
    figure.before !== "" && !figure.bold && !/\b(?:is|are|was|were|be|has|have|had)\b|^total:/i.test(figure.before);
  const isWorking = /[+×*÷/]| - /.test(between) || sentence.some(({ role }) => role === "operand");
  return (
    opens &&
    isLine &&
    !isWorking &&
    between.includes("\n\n") &&
    (/[:=] $/.test(figure.before) || (sentence.length > 1 && !/\p{L}/u.test(figure.after)))
  );
}

function keywords(text: string): Set<string> {
  return new Set(text.toLowerCase().match(/\p{L}{4,}|\d{4}/gu));
}

/** A refusal may quote figures. It is lifted only by an answer that is declared, concluded or offered all the same. */
function isRefused({ figure: { start, end, before, bold }, weight }: Point, text: string): boolean {
  if (weight >= FIRMNESS.opening) return false;
  if (/\bonly (?:lists|shows|gives|provides|includes|mentions|covers)\b/.test(before)) return true;
  if (REFUSES.test(text.slice(end))) return !CONCLUDES.test(before) && !bold;
  const offered = weight === FIRMNESS.derived || /\b(?:however|but|estimat|approximat|guess)/i.test(before);
  return !offered && REFUSES.test(textBefore(text, start, 600));
}

function formsOf({ figure, sentence }: Point, text: string): Figure[] {
  const others = sentence.filter((other) => {
    if (other === figure || /operand|term|denied/.test(other.role) || !restates(other, figure)) return false;
    const between = text.slice(Math.min(other.end, figure.end), Math.max(other.start, figure.start));
    return /[=≈(]|\b(?:or|round\w*|approx\w*|about|roughly|which is|that is|i\.e|equivalent)\b/.test(between);
  });
  return [figure, ...others];
}

const FALLS =
  /\b(?:decreas|declin|f[ae]ll|drop|reduc|shr[aiu]nk|contract(?:ed|ion)|loss|lost|deficit|down\b|lower\b|below zero|outflow)/i;
const PAYMENT = /\b(?:outflow|expenditure|capex|purchases|paid|spent|cash used)/i;

/** The size of a fall or a payment is written with and without a minus sign. */
function withEitherSign(figure: Figure): Quantity[] {
  const { value, before, after } = figure;
  const clause = before.split(/[,;] /).at(-1) ?? "";
  const near = `${clause.slice(-50)} ${/^(?: \p{L}+){0,2}/u.exec(after)?.[0]}`;
  // "Fell to 12" gives a level, which has its own sign.
  const isFall = FALLS.test(near) && !/\b(?:to|from) (?:\w+ly |about )?$/.test(clause);
  return isFall || (value < 0 && PAYMENT.test(before + after)) ? [figure, { ...figure, value: -value }] : [figure];
}
