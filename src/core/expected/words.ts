import { endsOf, type Span } from "../answers/context.js";
import { type Excerpt, excerptOf } from "../answers/marks.js";
import { NUMBER_WORDS, ORDINAL_WORDS } from "../answers/number-notation.js";
import { type Prose, toProse } from "../answers/prose.js";
import type { Findings } from "../scorer.js";
import type { Case } from "../suite.js";
import { plainTypography } from "../typography.js";
import { ARTICLES, FUNCTION_WORDS, SPELLINGS } from "./vocabulary.js";

/** A text and its words, without the articles. */
export interface Passage {
  text: string;
  words: Word[];
  /** The `form` of every word. */
  forms: Set<string>;
}

export interface Word extends Span {
  /** In lower case and without accents. */
  plain: string;
  /** What is compared: `plain` in the singular and spelled out, and a number in digits. */
  form: string;
  /** What stands between the word before and this one, an article included. */
  gap: string;
  capital: boolean;
  /** It is short, and in capitals throughout. */
  acronym: boolean;
  number?: "cardinal" | "ordinal";
  /** Counts up through the text. */
  sentence: number;
}

/** Words `from` up to and including `to`. */
export interface Run {
  from: number;
  to: number;
}

export function toPassage(text: string): Passage {
  // The numbers of a numbered list are not part of what it says.
  const source = /^2[.)] /m.test(text)
    ? text.replace(/^\d\d?[.)](?= \S)/gm, (marker) => "•".padEnd(marker.length))
    : text;
  const words: Word[] = [];
  const known = new Map<string, Spelling>();
  let sentence = 0;
  let last = { written: "", end: 0 };
  for (const { 0: written, index: start } of source.matchAll(WORD)) {
    const end = start + written.length;
    if (endsSentence(last.written, source.slice(last.end, start), written)) sentence++;
    last = { written, end };
    const previous = words.at(-1);
    if (/^degrees?$/.test(written) && /^ [CF]/.test(source.slice(end, end + 2))) continue;
    if (isArticle(written, source, start, previous?.sentence === sentence)) continue;
    const spelling = known.get(written) ?? spellingOf(written);
    known.set(written, spelling);
    const { plain, form, number } = spelling;
    const capital = /^\p{Lu}/u.test(written);
    const acronym = capital && /^[A-Z]{2,6}$/.test(written);
    const gap = source.slice(previous?.end ?? 0, start);
    const word = { plain, form, number, capital, acronym, start, end, sentence, gap };
    // The 10 of version 3.10 is a ten.
    if (/^\d+\.\d+0$/.test(plain) && previous?.capital && gap === " " && !FUNCTION_WORDS.has(previous.plain))
      word.form = plain;
    if (!(number && previous && extendsNumber(words, word))) words.push(word);
  }
  return { text, words, forms: new Set(words.map(({ form }) => form)) };
}

export function spanOf({ words }: Passage, { from, to }: Run): Span {
  return { start: words[from]?.start ?? 0, end: words[to]?.end ?? 0 };
}

export function textOf(passage: Passage, run: Run): string {
  const { start, end } = spanOf(passage, run);
  return passage.text.slice(start, end);
}

/** The words of a run as a `Reading` gives them. */
export function readingOf(passage: Passage, run: Run | undefined): Pick<Reading, "read" | "at"> {
  return run ? { read: textOf(passage, run), at: excerptOf(passage.text, spanOf(passage, run)) } : {};
}

/** Whether a word means something by itself, as "of" and "the" do not. */
export function isContent(word: Word | undefined): boolean {
  return word !== undefined && !FUNCTION_WORDS.has(word.plain);
}

/** Whether a word goes on with the phrase before it, with no punctuation or article in between. */
export function follows(word: Word | undefined): boolean {
  return word !== undefined && /^[ _-]?$/.test(word.gap);
}

/** Korean has spaces, but joins its particles to the word. */
const UNSPACED_LETTER = String.raw`[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}ー\p{sc=Hangul}\p{sc=Thai}\p{sc=Lao}\p{sc=Khmer}\p{sc=Myanmar}]`;
export const UNSPACED = new RegExp(UNSPACED_LETTER, "u");

const LETTER = String.raw`(?:(?!${UNSPACED_LETTER})[\p{L}\p{M}])`;
const WORD = new RegExp(
  [
    UNSPACED_LETTER,
    String.raw`(?:(?<![\p{L}\p{N}).,%-]|\n|\d )-|(?<![\p{L}\d.])\.)?\d{1,40}(?:[.,:]\d{1,40}){0,8}(?:(?:st|nd|rd|th|'?s)\b)?`,
    // The sign is part of the name in C++, F# and the blood group AB-.
    String.raw`${LETTER}{1,80}(?:'${LETTER}{1,20}){0,2}(?:(?:\+{1,2}|#|(?<=\b[A-Z]{1,2})-)(?![\p{L}\d]))?`,
    String.raw`[\p{N}&%\p{Extended_Pictographic}](?<![©®™])`,
  ].join("|"),
  "gu",
);

const ABBREVIATION = /^(?:\p{L}|Mr|Mrs|Ms|Dr|St|Mt|Jr|Sr|Prof|Rev|Gen|Inc|Ltd|Co|vs|Vol|approx)$/u;

function endsSentence(before: string, gap: string, next: string): boolean {
  if (gap === "" || gap === " ") return false;
  if (/[\n。]/.test(gap)) return true;
  return /[.!?]["')]? /.test(gap) && !/^\p{Ll}/u.test(next) && !(gap === ". " && ABBREVIATION.test(before));
}

/** The A in "vitamin A" and in "A. Smith" is a letter. */
function isArticle(written: string, text: string, start: number, midSentence: boolean): boolean {
  if (!ARTICLES.has(written.toLowerCase())) return false;
  const opensPhrase = /^ ["'(]?[\p{L}\d$]/u.test(text.slice(start + written.length, start + written.length + 3));
  return opensPhrase && !(written === "A" && midSentence) && !/[\p{L}\d._-]/u.test(text.charAt(start - 1));
}

type Spelling = Pick<Word, "plain" | "form" | "number">;

function spellingOf(written: string): Spelling {
  const plain = withoutAccents(written.toLowerCase());
  const digits = /^(-?[\d.,:]+)(st|nd|rd|th)?$/.exec(plain);
  if (digits) return { plain, form: plainDigits(digits[1] as string), number: digits[2] ? "ordinal" : "cardinal" };
  const cardinal = NUMBER_WORDS.get(plain) ?? (/^[IVX]{2,6}$/.test(written) ? fromRoman(written) : undefined);
  if (cardinal !== undefined) return { plain, form: String(cardinal), number: "cardinal" };
  if (ORDINAL_WORDS.has(plain)) return { plain, form: String(ORDINAL_WORDS.get(plain)), number: "ordinal" };
  if (plain.endsWith("n't")) return { plain, form: "not" };
  if (/^\d/.test(plain)) return { plain, form: plain.replace("'", "") };
  const form = singular(plain.replace(/'s$/, "").replaceAll("'", ""));
  return { plain, form: SPELLINGS.get(plain) ?? SPELLINGS.get(form) ?? form };
}

const UNACCENTED: Record<string, string> = { ß: "ss", æ: "ae", œ: "oe", ø: "o", ł: "l", đ: "d", ı: "i", ς: "σ" };

/** In other scripts a mark is a vowel or makes another letter, so it stays. */
function withoutAccents(word: string): string {
  if (/^[ -~]*$/.test(word)) return word;
  return word
    .normalize("NFKD")
    .replace(/(?<=[\p{sc=Latin}\p{sc=Greek}\p{sc=Arabic}\p{sc=Hebrew}е])\p{M}+/gu, "")
    .replace(/[ßæœøłđıς]/g, (letter) => UNACCENTED[letter] as string)
    .normalize();
}

function plainDigits(digits: string): string {
  return digits
    .replace(/,(?=\d{3}(?!\d))/g, "")
    .replace(/^(-?\d*\.\d*?)0+$/, "$1")
    .replace(/\.$|:00$|^0(?=\d:)/g, "")
    .replace(/^\./, "0.");
}

function fromRoman(numeral: string): number {
  const values = [...numeral].map((letter) => ({ I: 1, V: 5 })[letter] ?? 10);
  return values.reduce((sum, value, at) => sum + (value < (values[at + 1] ?? 0) ? -value : value), 0);
}

/** Rough, but the same for a word and its plural. It also joins British and American endings. */
function singular(word: string): string {
  return word
    .replace(/(?<=\p{L}{2}[^su])(?<!^new)s$/u, "")
    .replace(/(?<=\p{L}{2})ie$/u, "y")
    .replace(/(?<=\p{L}(?:[sx]h|ch|ss|x|\p{L}{2}o))e$/u, "")
    .replace(/(?<=\p{L}{3})our$/u, "or")
    .replace(/(?<=\p{L}{2}[tb])re$/u, "er")
    .replace(/(?<=\p{L}{3})is(?=e$|ed$|ing$|ation$)/u, "iz");
}

/** Joins "twenty" and "five", or "2" and "million", into the last of the words so far. */
function extendsNumber(words: Word[], word: Word): boolean {
  const afterAnd = words.at(-1)?.plain === "and" && /hundred$|thousand$/.test(words.at(-2)?.plain ?? "");
  const at = words.length - (afterAnd ? 2 : 1);
  const previous = words[at] as Word;
  // A "thirty second" pause is no ordinal.
  const joins =
    word.number === "ordinal"
      ? word.gap === "-"
      : /^[ -]$/.test(word.gap) || (word.gap === ", " && previous.plain === "thousand");
  const [sum, next] = [Number(previous.form), Number(word.form)];
  if (!joins || /\d/.test(word.plain) || previous.number !== "cardinal" || !(sum > 0)) return false;
  const scaled = sum % (next * (next === 100 ? 10 : 1000));
  const hasRoom = sum >= 20 && sum % 10 ** String(next).length === 0 && !/\d/.test(previous.plain);
  if (next >= 100 && scaled > 0) previous.form = String(Math.round(sum - scaled + scaled * next));
  else if (hasRoom) previous.form = String(sum + next);
  else return false;
  Object.assign(previous, { plain: word.plain, end: word.end, number: word.number });
  words.length = at + 1;
  return true;
}

/** What one way of reading made of a reply, for one key. */
export interface Reading {
  pass: boolean;
  /** Completes "read as …". */
  as: string;
  /** The answer that was found in the reply. */
  read?: string;
  /** Where it stands. */
  at?: Excerpt;
  /** Why it fails, where that is more than a missing key. Completes "the reply …". */
  fault?: string;
  /** Only the rater can tell whether it fails. */
  open?: boolean;
  findings?: Findings;
}

/** A case and its reply. Each text is split into words at most once, however many keys there are. */
export class Exchange {
  #said?: Passage & Prose;
  #question?: Passage;
  #system?: Passage;

  constructor(
    readonly testCase: Case,
    readonly reply: string,
  ) {}

  get said(): Passage & Prose {
    if (!this.#said) {
      const question = this.testCase.input.trim();
      // A reply that quotes the whole question has not said what is in it.
      const own = question.length > 20 && question.includes("?") ? this.reply.replace(question, "") : this.reply;
      const prose = toProse(plainTypography(own.replaceAll("—", " - ")));
      this.#said = { ...prose, ...toPassage(prose.text) };
    }
    return this.#said;
  }

  get question(): Passage {
    this.#question ??= toPassage(plainTypography(this.testCase.input));
    return this.#question;
  }

  get system(): Passage {
    this.#system ??= toPassage(plainTypography(this.testCase.system ?? ""));
    return this.#system;
  }

  /** How many of these words mean something and are the question's own. */
  countAsked(words: Word[]): number {
    return words.filter((word) => isContent(word) && this.question.forms.has(word.form)).length;
  }

  /** Whether the question's opening or its end has this wording. The middle of a long one is material. */
  asks(wording: RegExp): boolean {
    return wording.test(endsOf(this.testCase.input, 300));
  }
}
