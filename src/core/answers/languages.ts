import { type Rewrites, rewrite } from "../typography.js";
import { endsOf, textBefore } from "./context.js";
import { anyPhraseOf, ENGLISH, LANGUAGES, type Language, perLanguage } from "./language-words.js";
import { inEnglishNotation, withPlainDigits } from "./number-notation.js";

/**
 * The language of a text, then any other that it names its answer in, as an English reply that ends in "答案是C" does.
 * A text with few words is taken to be in the language of its question.
 */
export function languagesOf(text: string, question = ""): [Language, ...Language[]] {
  const { scores, answersIn } = evidenceIn(text);
  // Where nothing speaks for English, one word is enough to look for a language's "or" and "not".
  const faint = !scores.has(ENGLISH) && LANGUAGES.find((language) => scores.has(language));
  if (question !== "" && (scores.get(ENGLISH) ?? 0) < 4) {
    const [asked] = languagesOf(question);
    scores.set(asked, (scores.get(asked) ?? 0) + (asked === ENGLISH ? 1 : 2));
  }
  // One short word, such as the "Los" of a name, tells nothing.
  let [main, highest] = [ENGLISH, Math.max(1, scores.get(ENGLISH) ?? 0)];
  for (const language of LANGUAGES) {
    const score = scores.get(language) ?? 0;
    if (score > highest) [main, highest] = [language, score];
  }
  if (faint && main === ENGLISH) answersIn.add(faint);
  return [main, ...LANGUAGES.filter((language) => language !== main && answersIn.has(language))];
}

function evidenceIn(text: string): { scores: Map<Language, number>; answersIn: Set<Language> } {
  const sample = endsOf(text, 400, " ");
  const scores = new Map<Language, number>();
  const answersIn = new Set<Language>();
  wordIndex ??= indexWords();
  const seen = new Set<string>();
  for (const { 0: written, index } of sample.matchAll(/[a-zà-ỹ]+/gi)) {
    const word = written.toLowerCase();
    const languages = wordIndex.get(word);
    if (!languages || seen.has(word)) continue;
    seen.add(word);
    const isLong = word.length >= 5 || /[^a-z]/.test(word);
    // "Costa Rica" and "El Paso" are at home in any language.
    const isCapitalised = /^\p{Lu}\p{Ll}/u.test(written);
    const mayBeName = isCapitalised && /^ \p{Lu}\p{Ll}/u.test(sample.substr(index + word.length, 3));
    const isInName = isCapitalised && /\p{L} $/u.test(textBefore(sample, index, 2));
    const isAfterDigit = /\d ?$/.test(textBefore(sample, index, 2));
    for (const language of languages) {
      const namesAnswer = isLong && language.cues.answer?.split("|").includes(word);
      const isTelling = language === ENGLISH ? isLong || languages.length === 1 : isLong && !mayBeName;
      const isScale = isAfterDigit && !languages.includes(ENGLISH) && isScaleOf(language, word);
      if (namesAnswer) answersIn.add(language);
      if (isInName && !namesAnswer && !language.capitalisesNouns) continue;
      scores.set(language, (scores.get(language) ?? 0) + (isTelling || isScale ? 2 : 1));
    }
  }
  if (/[\u0400-\u1dff\u3040-\ud7ff]/.test(sample)) {
    for (const language of LANGUAGES) {
      const count = (language.script && sample.match(language.script)?.length) ?? 0;
      if (count === 0) continue;
      scores.set(language, 2 * count);
      answersIn.add(language);
    }
  }
  return { scores, answersIn };
}

function isScaleOf({ scales }: Language, word: string): boolean {
  // "5 mil" is English slang for a million.
  return word !== "mil" && Object.values(scales).some((list) => list.split("|").includes(word));
}

/** A single plain letter is as likely a variable or a label, and these are ordinary English too. */
const TELLS_NOTHING = /^(?:[a-z]?|also|want|falls|car|no|non|bin|tot|proposition|finale|circa|valor)$/;

let wordIndex: Map<string, Language[]> | undefined;

function indexWords(): Map<string, Language[]> {
  const index = new Map<string, Language[]>();
  for (const language of [ENGLISH, ...LANGUAGES.filter(({ script }) => !script)]) {
    const lists = [language.common, ...Object.values(language.cues), ...Object.values(language.scales)];
    for (const word of new Set(lists.join("|").replaceAll(".", "").split("|"))) {
      if (language !== ENGLISH && TELLS_NOTHING.test(word)) continue;
      index.set(word, [...(index.get(word) ?? []), language]);
    }
  }
  return index;
}

/**
 * A text with its numbers, and the words that commit to an answer, deny one or hedge, as English has them. Other words
 * are left, so one set of rules reads every language.
 */
export function toEnglish(text: string, languages: readonly Language[]): string {
  const [main] = languages;
  let result = withPlainDigits(text);
  for (const language of languages) {
    result = inEnglishNotation(rewrite(result, language.reorder ?? []), language, language === main);
  }
  const foreign = languages.filter(({ cues }) => cues.answer);
  if (foreign.length === 0) return result;
  for (const language of foreign) result = translated(result, language);
  return rewrite(result, WORD_ORDER)
    .replace(/(?<=[.!?] )[a-z]/g, (letter) => letter.toUpperCase())
    .trim();
}

function translated(text: string, language: Language): string {
  const { phrases, english } = dictionaryOf(language);
  return text.replace(phrases, (phrase: string, at: number) => {
    // "E" and the "e" of "e)" are labels, where "e" between two words is "and".
    const isLabel = /^[a-z]$/i.test(phrase) && (/[A-J]/.test(phrase) || !/^ [^\s=+/-]/.test(text.substr(at + 1, 2)));
    const cue = english.get(phrase.toLowerCase());
    if (isLabel || cue === undefined) return phrase;
    return language.unspaced || phrase.endsWith("'") ? ` ${cue} ` : cue;
  });
}

const dictionaryOf = perLanguage((language) => {
  const english = new Map(
    Object.entries(language.cues).flatMap(([cue, list]) => list.split("|").map((phrase) => [phrase, cue] as const)),
  );
  const any = anyPhraseOf(english.keys());
  const source = language.unspaced ? any : String.raw`(?<![\p{L}\p{M}\d])(?:${any})(?:(?<=')|(?![\p{L}\p{M}\d]))`;
  return { phrases: new RegExp(source, "giu"), english };
});

const WORD_ORDER: Rewrites = [
  [/(?<=[\u3040-\ud7ff])(?=[A-Za-z])|(?<=[A-Za-z])(?=[\u3040-\ud7ff])/g, " "],
  [/ {2,}/g, " "],
  [/ (?=[.,:;!?](?!\d))|^ | $/gm, ""],
  [/([,:]) ?[,:]/g, "$1"],
  [/\bis is\b/g, "is"],
  [/\b(?:is )?not is\b/g, "is not"],
  [/\b(answer|option|result) (correct|final|wrong)\b(?![.,]|$)/gm, "$2 $1"],
  [/\b([A-J]|\d) (?=wrong\b|correct\b)/g, "$1 is "],
  [/\banswer ([A-J]) (?=is\b|correct|wrong)/g, "option $1 "],
  [
    /(?<=\bnot (?:the |option ){0,2}\S{1,20},? )(?:but|mais|ma|mas|ale|tetapi) (?=(?:the |option |a ){0,3}[A-J\d])/g,
    "it is ",
  ],
  [/(?<=\S),? it is /g, ", it is "],
  [/(?<=\d) [aà] (?=\d)/g, " to "],
  [/\b(is|not|or|and) a (?=[A-J]\b|option|correct)/g, "$1 the "],
  [/\b(or|and) the (?=[A-J]\b|option)/g, "$1 "],
];
