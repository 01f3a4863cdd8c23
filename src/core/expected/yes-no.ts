import { CORRECTS, endsOf, pattern, REFUSES, sentencesOf } from "../answers/context.js";
import { anyPhraseOf } from "../answers/language-words.js";
import { type Excerpt, onlyPlaceOf } from "../answers/marks.js";
import { AUXILIARIES, NEGATIONS } from "./vocabulary.js";
import { type Exchange, isContent, type Reading, type Word } from "./words.js";

/** What a key such as "Yes." or "false" says, if it is one of those. */
export function polarityOf(key: string): boolean | undefined {
  const word = key.toLowerCase().replace(/[.!。]$/, "");
  return YES.includes(word) ? true : NO.includes(word) ? false : undefined;
}

export function readYesNo(wanted: boolean, exchange: Exchange): Reading {
  const { said } = exchange;
  const as = "yes or no";
  // Here "No." is a sentence, and not short for "number".
  const sentences = sentencesOf(endsOf(said.text, 2000).replace(/\bNo[.!] (?!\d)/g, "No.\n"));
  let best: { word: string; value: boolean; firmness: number; sentence: string } | undefined;
  let hedged = false;
  for (const [at, sentence] of sentences.entries()) {
    if (HEDGE.test(sentence)) {
      hedged ||= !/\?|\b(?:answer|reply|respond) (?:with )?\W?\w+\W? or\b/i.test(sentence) && !best;
      continue;
    }
    const lead = /(?:answer|verdict)(?: is)?:?$/i.test(sentences[at - 1] ?? "") ? "Answer: " : "";
    for (const [form, firmness] of FORMS) {
      const { word, not } = form.exec(lead + sentence)?.groups ?? {};
      if (word === undefined || (firmness < DECLARED && (hedged || DOUBT.test(sentence) || REFUSES.test(sentence))))
        continue;
      const value = (polarityOf(word) ?? !/^(?:incorrect|wrong|untrue|n)/i.test(word)) !== Boolean(not);
      const corrects = CORRECTS.test(`${sentences[at - 1]} ${sentence}`);
      if (best && best.value !== value && firmness === best.firmness && firmness < DECLARED && !corrects) {
        [best, hedged] = [undefined, true];
      } else if (!best || firmness >= best.firmness || corrects) {
        best = { word: not ? `not ${word}` : word, value, firmness, sentence };
      }
      break;
    }
  }
  const restated = best || hedged ? undefined : restatedAnswer(exchange);
  if (restated !== undefined) return { pass: restated === wanted, as, read: restated ? "yes" : "no" };
  if (!best) return { pass: false, as, fault: hedged ? "hedges between yes and no" : "says neither" };
  return { pass: best.value === wanted, as, read: best.word, at: placeOf(best, said.text) };
}

function placeOf({ word, sentence }: { word: string; sentence: string }, text: string): Excerpt | undefined {
  const place = onlyPlaceOf(sentence, text);
  const [found, another] = sentence.matchAll(new RegExp(`(?<![A-Za-z])${word}(?![A-Za-z])`, "g"));
  if (!place || !found || another) return undefined;
  return { ...place, start: place.start + found.index, end: place.start + found.index + word.length };
}

/** "The sky is not green" answers "Is the sky green?": the question's own words as a statement, and no others. */
function restatedAnswer({ said, question }: Exchange): boolean | undefined {
  const asked = question.words.filter(({ sentence }) => sentence === question.words.at(-1)?.sentence);
  const told = said.words.filter(({ sentence }) => sentence === 0);
  const asks = (words: Word[]) => AUXILIARIES.has(words[0]?.plain ?? "");
  const isPlain = !asked.some(({ form }) => form === "or" || NEGATIONS.has(form));
  if (!asks(asked) || !isPlain || asks(told) || said.text.includes("?")) return undefined;
  const gist = (words: Word[]) =>
    words.flatMap((word) => (isContent(word) && !NEGATIONS.has(word.form) ? word.form : [])).join(" ");
  const isUnsure = told.some(({ plain }) => /^(?:may|might|if|whether)$/.test(plain));
  if (isUnsure || gist(asked) === "" || gist(told) !== gist(asked)) return undefined;
  return !told.some(({ form }) => NEGATIONS.has(form));
}

const YES =
  "yes true sí sì oui ja sim evet tak да так نعم כן हाँ हां 是 是的 对 對 はい 네 예 ใช่ có verdadero vrai wahr vero verdadeiro верно 正确".split(
    " ",
  );
const NO =
  "no false non nein não nee nej nei nie hayır tidak нет ні لا לא नहीं 否 不是 不 不对 いいえ 아니요 아니오 ไม่ใช่ ไม่ không falso faux falsch неверно 错误".split(
    " ",
  );

/** These are a yes or a no in a reply, but as keys they are more often something else. */
const INFORMAL = "yeah|yep|yup|nope|correct|incorrect|si|ya";
const WORD = `(?<word>${anyPhraseOf([...YES, ...NO])}|${INFORMAL})`;
/** "No" answers where it stands by itself, and not in "No one knows". */
const ENDS = String.raw`(?=["')]?(?:$|[.,;:!。、،(]| ?\p{Extended_Pictographic}| [-(]| (?:it|it's|they|he|she|there|that|this|I|you|because|since|as|indeed|sir)\b))`;

const DECLARED = 3;
const FORMS: [RegExp, number][] = [
  [
    pattern(
      String.raw`(?:answer|verdict|conclusion|result|respuesta|réponse|antwort|resposta|risposta|ответ)"?(?: (?:to|here)\b[^.:]{0,80}?)?`,
      String.raw`(?: (?:is|would be|es|est|ist|é|è):?| ?:| -) (?:(?:\w+ly|a|therefore) )?(?<not>not )?["'(]?${WORD}${ENDS}`,
    ),
    DECLARED,
  ],
  [
    pattern(
      String.raw`^[^\p{L}\d]*(?:(?:well|so|therefore|thus|actually|wait|oh|hmm|in short|overall|\w+ly|I think|I(?:'d| would) say|A:),? ){0,2}["']?${WORD}${ENDS}`,
    ),
    2,
  ],
  [pattern(String.raw`(?:^\W*(?=yes \w)|^[^,]{1,60}, (?=\w+,))(?<word>yes|no)\b`), 2],
  [pattern(`(?:[,:;] (?:so|therefore|thus),?|[:,]| -) ${WORD}[.!]?$`), 1],
  [
    pattern(
      String.raw`(?:^|[,;] |\b(?:so|thus|therefore) )(?:(?:it|that|this)|(?:the|this|that|your) (?:statement|claim|sentence|expression|assertion))`,
      String.raw`(?: is|'s| was| evaluates to)(?<not> not|n't)? (?:\w+ly |indeed )?(?<word>true|false|correct|incorrect|right|wrong|untrue)\b`,
    ),
    1,
  ],
  [pattern(String.raw`\b(?:is|are|to)(?<not> not|n't)? (?<word>true|false)[.!]?$`), 0],
  [pattern(`^(?<not>not )(?<word>true|false|correct)[.!]?$`), 2],
  [pattern(`^(?<word>absolutely|certainly|definitely|of course)(?<not> not)?[.!]?$`), 0],
  [pattern(`^(?:it|he|she|they) (?<word>is|are|was|does|do|did|can)(?<not> ?not|n't)?[.!]?$`), 1],
];

const EITHER = `(?:${anyPhraseOf([...YES, ...NO].filter((word) => word.length > 1))})`;
const HEDGE = pattern(
  String.raw`(?<!\p{L})${EITHER}["']?(?:,? (?:or|and|nor|o|y|ou|et|oder|und|или)(?: maybe| perhaps)? | ?/ ?|, maybe )["']?${EITHER}(?!\p{L}| \p{L}+ing\b)`,
);
const DOUBT = /\b(?:whether|not sure|unclear)\b|^if\b[^,]*$|\?$/i;
