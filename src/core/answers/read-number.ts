import { announcesAnswer, CONCLUDES, CORRECTS, REFUSES, SUPPOSES } from "./context.js";
import { type Figure, findFigures, restates } from "./figures.js";
import { toProse } from "./prose.js";
import type { Quantity } from "./quantities.js";

/**
 * The number that a reply finally commits to, first as written and then in any other form that it may take: "16.52%,
 * or 16.5% rounded" has two, and so has "a fall of 3", which is 3 or -3. A hedge or a refusal has none.
 */
export function readNumber(reply: string, question = ""): Quantity[] {
  const prose = toProse(reply);
  const { text } = prose;
  const figures = findFigures(prose).filter(({ role }) => role !== "name");
  const asked = keywords(question.slice(-600));
  let best: Figure | undefined;
  let bestWeight = 0;
  for (const figure of figures) {
    const weight = weigh(figure, figure === figures[0], text);
    if (weight === 0) continue;
    if (!best || overrides(figure, weight, best, bestWeight, text, asked)) [best, bestWeight] = [figure, weight];
  }
  if (!best || best.role === "range" || isRefused(best, bestWeight, text)) return [];
  const chosen = best;
  const forms = figures.filter(
    (each) => each !== chosen && each.role !== "operand" && inOneSentence(each, chosen) && restates(each, chosen),
  );
  return [chosen, ...forms].flatMap(withEitherSign);
}

/** How firmly the words around a figure commit to it. The firmest wins, and mostly the later of two that are equal. */
const WEIGHT = {
  /** "The answer is 42", `\boxed{42}`. */
  declared: 6,
  /** The reply starts with it and then explains it. */
  opening: 5,
  /** "Therefore it is 42", "6 × 7 = 42", "it is **42**". */
  derived: 4,
  /** "It is 42". */
  stated: 3,
  /** An entry in a list, or a figure in a closing remark. */
  listed: 2,
  aside: 1,
};

function weigh(figure: Figure, isFirst: boolean, text: string): number {
  const { role, before, after, lead, bold, opensLine, start, end } = figure;
  if (/(?:\bnot|n't(?: be)?) $/.test(before) || after.endsWith("?")) return 0;
  const supposed = SUPPOSES.test(before) || SIDE_NOTE.test(before);
  if (role === "operand") return 0;
  const underAnswer = /^\W*(?:final )?answer\W/i.test(before) && (role === "result" || role === "stated");
  if ((announcesAnswer(lead) && !before.startsWith("•")) || underAnswer)
    return supposed ? WEIGHT.stated : WEIGHT.declared;
  if (role === "aside") return WEIGHT.aside;
  if (supposed) return WEIGHT.listed;

  const alone = opensLine && !before.startsWith("•") && /^[^\p{L}\d:]*(?:\p{L}+\.?)?$/u.test(after);
  if (isFirst && role !== "result") {
    const explained =
      EXPLAINS.test(text.substr(end + after.length, 80)) &&
      !/\d{3}|\d\.\d|[$%]/.test(after.replace(/(?:19|20)\d\d|\(.*\)/g, ""));
    if ((alone && start < 3) || (start - before.length === 0 && (explained || (bold && role === "stated"))))
      return WEIGHT.opening;
  }
  if (role === "result" || CONCLUDES.test(before) || (alone && end + after.length >= text.length - 1))
    return WEIGHT.derived;
  if (bold) return WEIGHT.derived;
  if (before.startsWith("•") || before.startsWith("|")) return WEIGHT.listed;
  return WEIGHT.stated;
}

const EXPLAINS =
  /^[.!\s]*(?:(?:this|that|it)\b.{0,30}\b(?:calculated|computed|derived|found|obtained|based|comes|taken|reported|shown)|here(?:'s| is) (?:how|why|the)|explanation|calculation|breakdown|working)/i;
const SIDE_NOTE =
  /^\W*(?:(?:please )?note\b|for (?:comparison|context|reference)|(?:by|in) (?:comparison|contrast)|alternatively|keep in mind|(?:to |let's |let me )?(?:double-)?(?:check|verif)|source)|\b(?:previous|prior|last) year\b/i;

function overrides(
  later: Figure,
  weight: number,
  best: Figure,
  bestWeight: number,
  text: string,
  asked: Set<string>,
): boolean {
  const between = text.slice(Math.max(best.end, later.start - 1500), later.start);
  if (weight >= WEIGHT.stated && CORRECTS.test(between)) return true;
  if (inOneSentence(best, later)) {
    // A sentence gives its point first and its details after, unless it goes on to work something out.
    const goesOn =
      later.role === "result" ||
      CONCLUDES.test(` ${between}`) ||
      /\b(?:and|but|then|now)\b.* (?:now|total|left|remain)/.test(between + later.after);
    if (goesOn)
      return (
        weight >= Math.min(bestWeight, WEIGHT.derived) && (bestWeight < WEIGHT.opening || weight === WEIGHT.declared)
      );
    if (weight !== bestWeight) return weight > bestWeight;
    if (later.bold !== best.bold) return later.bold;
    return later.role === "stated" && best.role === "loose";
  }
  if (bestWeight === WEIGHT.opening && weight === WEIGHT.derived)
    return CONCLUDES.test(later.before) && relevance(later, asked) > relevance(best, asked);
  if (bestWeight === WEIGHT.derived && weight === WEIGHT.stated) {
    // A closing sentence after the working is its conclusion, unless it only comments on the result.
    return (
      !COMMENTS.test(later.before) &&
      later.role !== "range" &&
      (relevance(later, asked) > relevance(best, asked) || (!CONCLUDES.test(best.before) && !best.bold))
    );
  }
  if (weight !== bestWeight) return weight > bestWeight;
  if (weight !== WEIGHT.stated) return true;
  return !COMMENTS.test(later.before) && relevance(later, asked) >= relevance(best, asked);
}

const COMMENTS =
  /^\W*(?:this|that|these|it (?:was|rose|fell|grew|is (?:up|down))|specifically|(?:in|for) (?:FY ?)?(?:19|20)\d\d)\b|\b(?:also|typical\w*|industry|benchmark)\b/i;

/** How many of the question's words a figure's sentence repeats. */
function relevance({ lead, after }: Figure, asked: Set<string>): number {
  return asked.size === 0 ? 0 : [...keywords(`${lead} ${after}`)].filter((word) => asked.has(word)).length;
}

function keywords(text: string): Set<string> {
  return new Set(text.toLowerCase().match(/\p{L}{4,}|\d{4}/gu));
}

function inOneSentence(one: Figure, other: Figure): boolean {
  const [first, second] = one.start < other.start ? [one, other] : [other, one];
  return second.start < first.end + first.after.length;
}

/** A refusal may quote figures. It is lifted only by an answer that is declared, or worked out afterwards. */
function isRefused({ start, end, before, bold }: Figure, weight: number, text: string): boolean {
  if (weight >= WEIGHT.opening) return false;
  if (REFUSES.test(text.slice(end))) return !CONCLUDES.test(before) && !bold;
  return (
    weight < WEIGHT.derived &&
    !/\b(?:estimat|approximat|guess|about|around)/i.test(before) &&
    REFUSES.test(text.slice(0, start))
  );
}

const FALLS =
  /\b(?:decreas|declin|f[ae]ll|drop|reduc|shr[aiu]nk|contract(?:ed|ion)|loss|lost|deficit|down\b|lower\b|below zero|negative|outflow)/i;
const PAYMENT = /\b(?:outflow|expenditure|capex|purchases|paid|spent|cash used)/i;

/** The size of a fall or a payment is written with and without a minus sign. */
function withEitherSign(figure: Figure): Quantity[] {
  const { value, before, after } = figure;
  const near = `${before.split(/[,;] /).at(-1)?.slice(-50)} ${/^(?: \p{L}+){0,2}/u.exec(after)?.[0]}`;
  const either = FALLS.test(near) || (value < 0 && PAYMENT.test(before + after));
  return either ? [figure, { ...figure, value: -value }] : [figure];
}
