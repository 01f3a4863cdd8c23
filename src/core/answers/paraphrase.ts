import { SUPPOSES, sentencesOf } from "./context.js";
import { SUMS_UP } from "./option-cues.js";
import { toWords } from "./option-mentions.js";
import { withoutMarkup } from "./prose.js";

/** The option that a reply's conclusion, or else its last or first sentence, repeats in nearly the same words. */
export function paraphrasedOption(text: string, options: readonly string[]): number | undefined {
  const stems = options.map((option) => stemsOf(withoutMarkup(option)));
  const closing = sentencesOf(text.slice(-1200));
  const at = closing.findLastIndex((sentence) => SUMS_UP.test(sentence) || /\banswer(?: is|:)/i.test(sentence));
  // After a heading such as "Conclusion:", the words are on the next line.
  const isHeading = /^.{0,20}$|:$/.test(closing[at] ?? "");
  const sentences = at >= 0 ? [closing[isHeading ? at + 1 : at]] : [closing.at(-1), sentencesOf(text.slice(0, 600))[0]];
  return sentences.map((sentence) => optionIn(sentence ?? "", stems)).find((option) => option !== undefined);
}

function optionIn(sentence: string, stems: Set<string>[]): number | undefined {
  if (SUPPOSES.test(sentence) || /\b(?:incorrect|wrong|false|whether|either)\b|^•|[:?]$/i.test(sentence))
    return undefined;
  const said = stemsOf(sentence.split(/, (?:but|not|whereas)\b| rather than | unlike | because /)[0] ?? "");
  const relevant = [...said].filter((stem) => NEGATIONS.has(stem) || stems.some((own) => own.has(stem)));
  const matching = stems.flatMap((own, option) => {
    const shared = relevant.filter((stem) => own.has(stem));
    const differing = [...own, ...relevant].filter((stem) => !shared.includes(stem));
    const tellsApart = stems.every(
      (other) => other === own || shared.some((stem) => !other.has(stem)) || differing.length === 0,
    );
    // An option of one word is either mentioned or not.
    const isClose = shared.length > 1 && differing.length * 3 <= shared.length;
    return isClose && tellsApart && !differing.some((stem) => NEGATIONS.has(stem) || DECISIVE.test(stem))
      ? [option]
      : [];
  });
  return matching.length === 1 ? matching[0] : undefined;
}

const NEGATIONS = new Set(["not", "no", "never", "neith", "canno"]);
/** A number, a numeral or a direction changes what an option says, however many other words agree. */
const DECISIVE = /\d|^(?:[ivx]+|incre|decre|more|less|highe|lower|ris|fall)$/;
const EMPTY = new Set(
  "a an the of to in on at by for and or is are was were be it its that this with as only will".split(" "),
);

function stemsOf(text: string): Set<string> {
  const words = toWords(text.replaceAll("n't", " not")).filter(({ key }) => !EMPTY.has(key));
  return new Set(words.map(({ key }) => (/\d/.test(key) ? key : key.replace(/(?<=...)(?:ing|ed|e)$/, "").slice(0, 5))));
}
