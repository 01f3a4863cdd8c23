import { textBefore } from "./context.js";
import { anyPhraseOf, type Language, perLanguage } from "./language-words.js";

/** Digits, Latin letters and punctuation as ASCII has them, from full-width forms and other scripts. */
export function withPlainDigits(text: string): string {
  if (!/[\u0600-\uffff]/.test(text)) return text;
  return text
    .replace(/\p{Nd}/gu, (digit) => {
      // Each script's digits are a run that starts at a code ending in 0 or 6.
      const code = digit.charCodeAt(0);
      if (code < 128 || digit.length > 1) return digit;
      return String(code >= 0x966 && code < 0xdf0 ? (code - 6) % 16 : code % 16);
    })
    .replace(/(?<=\d)，(?=\d{3}(?!\d))|٬/g, ",")
    .replace(/[，、،] ?/g, ", ")
    .replace(/[。।]/g, ". ")
    .replace(/[！？；؟] ?/g, (mark) => `${mark[0] === "؟" ? "?" : mark.trim()} `)
    .replace(/[①-⑨]/g, "($&)")
    .replace(/[！-～①-⑨￥]/g, (wide) => wide.normalize("NFKC"))
    .replace(/[「」『』【】]/g, '"')
    .replaceAll("٫", ".")
    .replaceAll("٪", "%");
}

/** "2,5 Millionen" as "2.5 million", "12.500" as "12,500" and "3.5万" as "35,000". Only the main language sets the marks. */
export function inEnglishNotation(text: string, language: Language, isMain: boolean): string {
  const { amounts, powers, counted } = patternsOf(language);
  let result = isMain ? withDecimalPoints(text, language) : text;
  if (language.scales[4]?.includes("万")) result = result.replace(HAN_NUMERAL, fromHanNumeral);
  if (counted)
    result = result.replace(counted, (word) => String(language.counting?.split("|").indexOf(word.toLowerCase())));
  return result.replace(amounts, (written) => {
    // Bold may close between a number and its scale.
    const [plain, marks] = [written.replaceAll("**", ""), written.match(/\*\*/g) ?? []];
    const amount = amountOf(plain, powers);
    return amount === plain ? written : amount + marks.join("");
  });
}

function withDecimalPoints(text: string, language: Language): string {
  const ungrouped = text.replace(/(?<=\d)'(?=\d{3}(?!\d))/g, "");
  if (!language.decimalComma) {
    // A price has no third decimal place, and only a writer of decimal commas puts the sign after it.
    return ungrouped.replace(
      /(?<![\d.,])[1-9]\d{0,2}\.\d{3}(?= ?[€₫])|(?<=(?:R\$|Rp) ?)[1-9]\d{0,2}\.\d{3}(?![.,]?\d)/g,
      swapMarks,
    );
  }
  // Mexico writes a decimal point, and models often do in any language. The text's other numbers show which.
  const writesPoints = /(?<![\d.,])(?:\d+\.\d\d?|0\.\d+|\d+,\d{3}[.,]\d+)(?![.,]?\d| Uhr)/.test(text);
  const writesCommas = /(?<![\d.,])(?:\d+,\d\d?|0,\d+|\d+\.\d{3}[.,]\d+)(?![.,]?\d)/.test(text);
  return ungrouped.replace(/(?<![\d.,])[1-9]\d{0,2}[.,]\d{3}(?![.,]?\d)/g, (digits: string, at: number) => {
    const isPrice = /[$€] ?$/.test(textBefore(ungrouped, at, 2));
    const after = ungrouped.substr(at + digits.length, 12);
    if ((isPrice && !/^ (?:m[ií][lo]|bil|mrd|mld)/i.test(after)) || (digits.includes(".") && /^ ?€/.test(after))) {
      return digits.replace(".", ",");
    }
    if (/\d $/.test(textBefore(ungrouped, at, 2))) return digits.replace(",", ".");
    return writesPoints && !writesCommas ? digits : swapMarks(digits);
  });
}

const swapMarks = (digits: string) => digits.replace(/[.,]/, (mark) => (mark === "." ? "," : "."));

/** A comma groups thousands wherever it can, and is otherwise a decimal comma: 1,577 but 3,5 and 1.577,25. */
export function toDecimal(written: string): string {
  const digits = written.replaceAll(" ", "");
  const isSpaced = digits !== written;
  if (!isSpaced && /^[1-9]\d{0,2}(?:,\d{2,3})*,\d{3}(?:\.\d+)?$/.test(digits)) return digits.replaceAll(",", "");
  if (/^\d{1,3}(?:\.\d{3})+(?:,\d+|\.\d{3})$/.test(digits)) return digits.replaceAll(".", "").replace(",", ".");
  return digits.replace(",", ".");
}

const numbered = (words: string, value: (at: number) => number) =>
  words.split(" ").map((word, at) => [word, value(at)] as const);

export const NUMBER_WORDS = new Map([
  ...numbered("zero one two three four five six seven eight nine ten eleven twelve", (at) => at),
  ...numbered("thirteen fourteen fifteen sixteen seventeen eighteen nineteen", (at) => 13 + at),
  ...numbered("twenty thirty forty fifty sixty seventy eighty ninety hundred", (at) => 20 + 10 * at),
  ...numbered("thousand million billion trillion", (at) => 1000 ** (at + 1)),
]);

export const ORDINAL_WORDS = new Map([
  ...numbered("first second third fourth fifth sixth seventh eighth ninth tenth eleventh twelfth", (at) => 1 + at),
  ...numbered("thirteenth fourteenth fifteenth sixteenth seventeenth eighteenth nineteenth twentieth", (at) => 13 + at),
]);

const DIGITS = String.raw`\d{1,12}(?:[.,]\d{1,12}){0,4}`;
const SCALE_NAMES: Record<number, string> = { 3: "thousand", 6: "million", 9: "billion", 12: "trillion" };

const patternsOf = perLanguage((language) => {
  const powers = new Map(
    Object.entries(language.scales).flatMap(([power, list]) =>
      list.split("|").map((word) => [word, Number(power)] as const),
    ),
  );
  const words = anyPhraseOf(powers.keys());
  // 千克 and 千米 are units, 百分 is per cent, and 만큼 and 조각 are other words.
  const scale = language.unspaced ? `(?:${words})(?![克米瓦卡分큼각])` : String.raw`(?:${words})(?![\p{L}\p{M}])`;
  const scaled = `${DIGITS}(?:[*]{2})? ?${scale}(?: ?${scale}){0,2}`;
  const rest = language.unspaced ? String.raw`(?: ?\d{1,4}(?![.,]?\d|[年년]))?` : String.raw`(?: \d{3}(?![.,]?\d))?`;
  return {
    powers,
    amounts: new RegExp(String.raw`(?<![\d.,])${scaled}(?: ?${scaled}){0,4}${language.cues.answer ? rest : ""}`, "giu"),
    // A word that more of a number follows, as in "dos mil quinientos", is left.
    counted: language.counting
      ? new RegExp(`(?<=^|: |(?:${language.cues.is}|is) )(?:${language.counting})(?=(?: ${scale})?[.!]?$)`, "gimu")
      : undefined,
  };
});

/** A scale multiplies the smaller parts before it: 1億2000万, "2 mil millones". */
function amountOf(written: string, powers: Map<string, number>): string {
  const tokens = written.toLowerCase().match(new RegExp(`${DIGITS}|[百千万萬亿億兆백천만억조]|[^\\d ]+`, "g")) ?? [];
  const parts: { value: number; power: number }[] = [];
  for (const token of tokens) {
    const power = powers.get(token);
    if (power === undefined) {
      // "1.2 billion 300 million" are two amounts.
      if (parts.length > 0 && /[.,]\d\d?$/.test(tokens[0] ?? "")) return written;
      parts.push({ value: Number(toDecimal(token)), power: 0 });
      continue;
    }
    let value = parts.pop()?.value ?? 0;
    while ((parts.at(-1)?.power ?? power) < power) value += parts.pop()?.value ?? 0;
    if (parts.at(-1)?.power === power) return written;
    parts.push({ value: value * 10 ** power, power });
  }
  const name = tokens.length === 2 && SCALE_NAMES[powers.get(tokens[1] ?? "") ?? 0];
  if (name) return `${tokens[0]} ${name}`;
  const total = parts.reduce((sum, { value }) => sum + value, 0);
  return Number.isFinite(total) ? total.toLocaleString("en-US", { maximumSignificantDigits: 15 }) : written;
}

/** Only before a counter or a stop, since these characters are in many words. */
const HAN_NUMERAL =
  /(?<![\d第唯统之]|\d )(?!一[个個种定下])[零一二两兩三四五六七八九十][零〇一二两兩三四五六七八九十百千万萬亿億]{0,20}(?=[个個只本人元円岁歳天次件米名张块倍]|です|[^\p{L}\d]|$)/gu;

function fromHanNumeral(written: string): string {
  const digitOf = (character: string) =>
    "零一二三四五六七八九".indexOf(character.replace(/[两兩]/, "二").replace("〇", "零"));
  return written
    .replace(/(?<=[百千万萬])([一二三四五六七八九])$/, (digit: string, _digit, at: number) => {
      // 一万五 is 15,000.
      return digit + ({ 百: "十", 千: "百" }[written.charAt(at - 1)] ?? "千");
    })
    .replace(
      /([一二三四五六七八九])?十([一二三四五六七八九])?/g,
      (_all, tens = "一", ones = "零") => `${digitOf(tens)}${digitOf(ones)}`,
    )
    .replace(/[零〇一二两兩三四五六七八九]/g, (character) => String(digitOf(character)));
}
