import { ENGLISH, LANGUAGES, type Language } from "./language-words.js";

/**
 * The language of a text, then any other that it names its answer in, as an English reply that ends in "答案是C" does.
 * A text with few words is taken to be in the language of its question.
 */
export function languagesOf(text: string, question = ""): [Language, ...Language[]] {
  const { scores, answersIn } = evidenceIn(text);
  if (question !== "" && (scores.get(ENGLISH) ?? 0) < 4) {
    const [asked] = languagesOf(question);
    scores.set(asked, (scores.get(asked) ?? 0) + 2);
  }
  // One short word, such as the "Los" of a name, tells nothing.
  let [main, highest] = [ENGLISH, Math.max(1, scores.get(ENGLISH) ?? 0)];
  for (const language of LANGUAGES) {
    const score = scores.get(language) ?? 0;
    if (score > highest) [main, highest] = [language, score];
  }
  // It is still enough to look for that language's "or" and "not", where nothing speaks for English.
  const faint = main === ENGLISH && !scores.has(ENGLISH) && LANGUAGES.find((language) => scores.has(language));
  if (faint) answersIn.add(faint);
  return [main, ...LANGUAGES.filter((language) => language !== main && answersIn.has(language))];
}

function evidenceIn(text: string): { scores: Map<Language, number>; answersIn: Set<Language> } {
  const sample = text.length > 800 ? `${text.slice(0, 400)} ${text.slice(-400)}` : text;
  const scores = new Map<Language, number>();
  const answersIn = new Set<Language>();
  wordIndex ??= indexWords();
  for (const word of new Set(sample.toLowerCase().match(/[a-zà-ỹ]+/g))) {
    for (const language of wordIndex.get(word) ?? []) {
      const isOnlyEnglish = language === ENGLISH && wordIndex.get(word)?.length === 1;
      const isTelling = word.length >= 5 || /[^a-z]/.test(word) || isOnlyEnglish;
      scores.set(language, (scores.get(language) ?? 0) + (isTelling ? 2 : 1));
      if (isTelling && language.cues.answer?.split("|").includes(word)) answersIn.add(language);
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

let wordIndex: Map<string, Language[]> | undefined;

function indexWords(): Map<string, Language[]> {
  const index = new Map<string, Language[]>();
  for (const language of [ENGLISH, ...LANGUAGES.filter(({ script }) => !script)]) {
    const lists = [language.common, ...Object.values(language.cues), ...Object.values(language.scales)];
    for (const word of new Set(lists.join("|").replaceAll(".", "").split("|"))) {
      // A single plain letter is as likely a variable or a label, and these are ordinary English too.
      if (/^(?:[a-z]?|also|want|falls|car|pas|no|non|bin|lac|tot|to|proposition)$/.test(word) && language !== ENGLISH)
        continue;
      index.set(word, [...(index.get(word) ?? []), language]);
    }
  }
  return index;
}
