import type { Span } from "./context.js";
import type { Language } from "./language-words.js";
import { languagesOf, toEnglish } from "./languages.js";
import { NUMBER_WORDS, toDecimal } from "./number-notation.js";
import { withoutMarkup } from "./prose.js";

export const SCALES = { thousand: 1e3, million: 1e6, billion: 1e9, trillion: 1e12 } as const;
export type Scale = keyof typeof SCALES;

/** A number as someone wrote it. */
export interface Quantity extends Span {
  value: number;
  unit?: Scale | "percent";
  text: string;
  /** The place of the last digit: 0.01 for 6.25, and 0 for a fraction. */
  step: number;
  /** In brackets, as accountants write a negative. Only the words around it can tell, so `value` is left positive. */
  bracketed: boolean;
}

/** Every number in a text that has no markup. */
export function findQuantities(text: string): Quantity[] {
  return Array.from(text.matchAll(QUANTITY), toQuantity).filter(({ value }) => Number.isFinite(value));
}

/** The number that a text is, when it is one number with at most a word after it, as in "42 days". */
export function parseQuantity(
  written: string,
  languages?: readonly Language[],
): (Quantity & { after: string }) | undefined {
  const isPlain = !languages && /^[-$\d.,%]*$/.test(written);
  const text = isPlain ? written : toEnglish(withoutMarkup(written), languages ?? languagesOf(written));
  const [first] = findQuantities(text);
  const after = text.slice(first?.end).replace(/\.$|^°$|^ ?\p{Sc}$/u, "");
  if (first?.start !== 0 || !/^ ?(?!π)[\p{L}\p{Sc}°/]*$/u.test(after)) return undefined;
  return { ...first, after, value: first.bracketed ? -first.value : first.value };
}

/** Whether an expected answer is one number and nothing else, as "$1,577.00" is and "Yes, by 2%" is not. */
export function isNumericAnswer(expected: string): boolean {
  return parseQuantity(expected)?.after === "";
}

/** The scale that a question asks for, as in "Answer in USD millions". */
export function askedScale(question: string): Scale | undefined {
  const asked = [
    ...question.matchAll(/\b(?:in|how many) \(?(?:[A-Z]{3} |US ?\$ ?|[$€£] ?)?(thousand|million|billion|trillion)/gi),
  ];
  return asked.at(-1)?.[1]?.toLowerCase() as Scale | undefined;
}

const BELOW_HUNDRED = [...NUMBER_WORDS].flatMap(([word, value]) => (value < 100 ? word : []));
const WORD = `(?:${BELOW_HUNDRED.join("|")})\\b`;
const CURRENCY = String.raw`(?:(?:US|[ACR])?[$€£¥₹₩₺] ?|(?:USD|EUR|GBP|Rp|Rs\.?) ?\$?)`;
const UNIT = String.raw`(?: ?(?:%|per ?cent(?:age points?)?\b|(?:thousand|million|billion|trillion)s?\b|(?:bn|mn|mln|tn|bps|basis points)\b)|(?:k|t| ?(?:mm|m|b))\b(?![\^/]))`;
const IN_SCALE = String.raw`in (?:USD |\$ ?)?(?:thousand|million|billion)s(?: of (?:US )?(?:dollars|USD)| USD)?`;

const QUANTITY = new RegExp(
  [
    String.raw`(?<![\p{Lu}\p{Ll}\d_^.])(?<sign>(?<![)%])[-–+]|negative |minus )?`,
    String.raw`(?<prefix>${CURRENCY}?(?<open>\()(?=${CURRENCY}?[\d.,]{1,30}${UNIT}?\))${CURRENCY}?|${CURRENCY}-?)?`,
    String.raw`(?:10(?:\^\(?(?<tens>-?\d{1,3})\)?(?![.,/^]?\d)|(?<tensRaised>⁻?[⁰¹²³⁴-⁹]{1,3}))|(?:(?<whole>\d{1,9}) )?(?<over>\d{1,9})/(?<under>\d{1,9})(?![.,/]?\d)|(?<vulgar>\d{0,3} ?[½¼¾⅓⅔])(?<=\S)`,
    String.raw`|(?<digits>\d{1,3}(?: \d{3}){1,5}(?:[.,]\d+)?(?![.,]?\d)|\d+(?:[.,]\d+){0,8}|\.\d+)`,
    String.raw`(?:e(?<e>[-+]?\d{1,3})| ?[×x*] ?10(?:\^\(?(?<power>-?\d{1,3})\)?|(?<raised>⁻?[⁰¹²³⁴-⁹]{1,3})))?`,
    `|(?<words>${WORD}(?:[ -]${WORD}| (?:hundred|thousand(?= (?:and )?${WORD}))(?: and(?= ${WORD}))?){0,9}))`,
    String.raw`(?<close>(?<=\(\D{0,5}[\d.,]{1,30})\))?(?<unit>${UNIT}|(?: USD)?(?:,? ${IN_SCALE}| \(${IN_SCALE}\)))?`,
  ].join(""),
  "giu",
);

function toQuantity(match: RegExpExecArray): Quantity {
  const groups = match.groups ?? {};
  const { sign = "", prefix = "", open, close, unit = "" } = groups;
  const { whole, over, under, vulgar, digits, words } = groups;
  const { e, power, raised, tens, tensRaised } = groups;
  const decimal = digits === undefined ? "1" : toDecimal(digits);
  const isBasisPoints = /bps|basis/i.test(unit);
  const exponent =
    Number(e ?? power ?? tens ?? (raised ?? tensRaised)?.normalize("NFKC").replace("−", "-") ?? 0) -
    (isBasisPoints ? 2 : 0);
  let size = Number(`${decimal}e${exponent}`);
  if (over) size = Number(whole ?? 0) + Number(over) / Number(under);
  if (vulgar) size = Number(vulgar.slice(0, -1)) + (VULGAR[vulgar.slice(-1)] ?? 0);
  if (words) size = fromWords(words);
  const negative = /^[-–nm]/i.test(sign) || prefix.endsWith("-");
  const end = match.index + match[0].length + (open && !close ? 1 : 0);
  return {
    value: negative ? -size : size,
    unit: isBasisPoints ? "percent" : unitOf(unit, /[^(]/.test(prefix)),
    text: match.input.slice(match.index, end),
    step: over || vulgar || tens || tensRaised ? 0 : 10 ** (exponent - (decimal.split(".")[1]?.length ?? 0)),
    bracketed: open !== undefined && !negative,
    start: match.index,
    end,
  };
}

const VULGAR: Record<string, number> = { "½": 1 / 2, "¼": 1 / 4, "¾": 3 / 4, "⅓": 1 / 3, "⅔": 2 / 3 };

function fromWords(words: string): number {
  let thousands = 0;
  let total = 0;
  for (const word of words.toLowerCase().split(/[ -]/)) {
    if (word === "hundred") total *= 100;
    else if (word === "thousand") [thousands, total] = [total * 1000, 0];
    else total += NUMBER_WORDS.get(word) ?? 0;
  }
  return thousands + total;
}

function unitOf(written: string, isMoney: boolean): Quantity["unit"] {
  if (/%|cent/i.test(written)) return "percent";
  // Without a currency, 5m and 5mm are lengths and 300K is a temperature.
  if (!isMoney && /^(?:mm?|K|[btT]| (?:mm|[mMbB]))$/.test(written)) return undefined;
  if (/thousand|^k$/i.test(written)) return "thousand";
  if (/million|^ ?m/i.test(written)) return "million";
  if (/billion|^ ?b/i.test(written)) return "billion";
  return /trillion|^ ?t/i.test(written) ? "trillion" : undefined;
}
