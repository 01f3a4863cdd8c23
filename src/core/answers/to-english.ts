import { anyPhraseOf, type Language } from "./language-words.js";
import { inEnglishNotation, withPlainDigits } from "./number-notation.js";

/**
 * A text with its numbers, and the words that commit to an answer, deny one or hedge, as English has them. Other words
 * are left, so one set of rules reads every language.
 */
export function toEnglish(text: string, languages: readonly Language[]): string {
  const [main] = languages;
  let result = withPlainDigits(text);
  for (const language of languages) {
    for (const [pattern, english] of language.reorder ?? []) result = result.replace(pattern, english);
    result = inEnglishNotation(result, language, language === main);
  }
  const foreign = languages.filter(({ cues }) => cues.answer);
  if (foreign.length === 0) return result;
  for (const language of foreign) result = translated(result, language);
  return WORD_ORDER.reduce((done, [pattern, english]) => done.replace(pattern, english), result)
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

const dictionaries = new Map<Language, { phrases: RegExp; english: Map<string, string> }>();

function dictionaryOf(language: Language) {
  const known = dictionaries.get(language);
  if (known) return known;
  const english = new Map(
    Object.entries(language.cues).flatMap(([cue, list]) => list.split("|").map((phrase) => [phrase, cue] as const)),
  );
  const any = anyPhraseOf(english.keys());
  const source = language.unspaced ? any : String.raw`(?<![\p{L}\p{M}\d])(?:${any})(?:(?<=')|(?![\p{L}\p{M}\d]))`;
  const dictionary = { phrases: new RegExp(source, "giu"), english };
  dictionaries.set(language, dictionary);
  return dictionary;
}

const WORD_ORDER: [RegExp, string][] = [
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
