import { CONCLUDES, CORRECTS, hasWords, REFUSES, SUPPOSES, sentencesOf } from "./context.js";
import { languagesOf, toEnglish } from "./languages.js";
import { type Excerpt, excerptOf, onlyPlaceOf } from "./marks.js";
import { type Claim, endOfWalk, findClaims } from "./option-claims.js";
import { type Choices, toWords } from "./option-mentions.js";
import { type Prose, toProse, withoutEcho, withoutMarkup } from "./prose.js";
import { parseQuantity } from "./quantities.js";
import { type ReadNumber, readNumber } from "./read-number.js";
import { FIRMNESS, isEndorsed, NONE_FITS, SUMS_UP, weighClaims } from "./weigh-claims.js";

/** `at` is absent where no words give the option: it is the one left over, say. */
interface Chosen {
  option: number;
  at?: Excerpt;
}

const chosen = (option: number | undefined, at?: Excerpt) => (option === undefined ? undefined : { option, at });

/** The option that a reply finally commits to. A hedge or a refusal has none. */
export function findChoice(reply: string, choices: Choices, question = ""): Chosen | undefined {
  const { labels, options } = choices;
  const whole = reply.trim();
  // A big run is mostly replies like these, and reading them in full would take a hundred times as long.
  const label = /^(?:Answer: |The (?:correct )?answer is:? )?[*(]{0,3}(\w{1,3})[.)*]{0,3}$/.exec(whole)?.[1] ?? whole;
  const start = reply.lastIndexOf(label);
  if (labels.includes(label)) return chosen(labels.indexOf(label), { within: reply, start, end: start + label.length });
  if (options.includes(whole)) return chosen(options.indexOf(whole));

  const languages = languagesOf(reply);
  const prose = toProse(withoutEcho(reply, question), languages);
  // Options are reworded as the reply is, so that their texts still match.
  const reword = (text: string) => toEnglish(withoutMarkup(text), languages);
  const isEnglish =
    languages.every(({ cues }) => !cues.answer) && !/[\u0600-\uffff]/.test(labels.join("") + options.join(""));
  const worded = isEnglish
    ? choices
    : { labels: labels.map((each) => (/^\w+$/.test(each) ? each : reword(each))), options: options.map(reword) };
  return readProse(prose, worded, () => readNumber(withoutEcho(reply, question))[0]);
}

function readProse(prose: Prose, choices: Choices, readAmount: () => ReadNumber | undefined): Chosen | undefined {
  const { options } = choices;
  const { text } = prose;
  const { claims, listEnd } = findClaims(prose, choices);
  // The last entry of a list that is all the reply says would otherwise be taken for its result.
  if (claims.length === 0 && listEnd > 0 && !hasWords(text.slice(listEnd))) return undefined;
  const { claim, weight } = strongestClaim(claims, text);
  const firm = claim && chosen(only(claim.options), excerptOf(text, claim));
  if (weight > FIRMNESS.concluded) return firm;
  // A reply that declines may have an option to match: "None of these", "It cannot be determined".
  const declines = [NONE_FITS, REFUSES].find((wording) => wording.test(text.slice(-600)));
  if (declines && weight < FIRMNESS.concluded)
    return chosen(only(indexesWhere(options, (option) => declines.test(option))));

  const amounts = amountsOf(options);
  if (amounts && claim?.form !== "label" && claim?.form !== "bare") {
    const read = readAmount();
    if (read !== undefined)
      return (
        chosen(oddOneOut(claims, options.length)) ??
        chosen(only(indexesWhere(amounts, (each) => each === read.value)), read.at)
      );
  }
  if (weight >= FIRMNESS.stressed) return firm;
  const conclusion = text.slice(Math.max(endOfWalk(claims), listEnd));
  return paraphrasedOption(conclusion, options, text) ?? chosen(oddOneOut(claims, options.length)) ?? firm;
}

/** The later of two equal claims wins where they are firm, and the earlier where they are passing remarks. */
function strongestClaim(claims: Claim[], text: string): { claim?: Claim; weight: number } {
  let best: { claim?: Claim; weight: number } = { weight: 0 };
  for (const [index, weight] of weighClaims(claims, text).entries()) {
    const claim = claims[index];
    if (!claim || weight === 0) continue;
    const between = text.slice(Math.max(best.claim?.end ?? claim.start, claim.start - 600), claim.start);
    const settlesHedge = best.claim !== undefined && best.claim.options.length > 1 && CONCLUDES.test(claim.before);
    const replaces = weight >= FIRMNESS.concluded && (weight === best.weight || settlesHedge || CORRECTS.test(between));
    if (weight > best.weight || replaces) best = { claim, weight: Math.max(weight, best.weight) };
  }
  return best;
}

/** The one option that is judged unlike the rest: right among wrong ones or, for "which is NOT", the reverse. */
function oddOneOut(claims: Claim[], count: number): number | undefined {
  const verdicts = new Array<boolean | undefined>(count).fill(undefined);
  for (const claim of claims) {
    for (const option of claim.options) verdicts[option] = isEndorsed(claim) ?? verdicts[option];
  }
  const approved = indexesWhere(verdicts, (verdict) => verdict === true);
  const rejected = indexesWhere(verdicts, (verdict) => verdict === false);
  if (rejected.length === count - 1) return verdicts.findIndex((verdict) => verdict !== false);
  if (approved.length === count - 1 && count > 2) return only(rejected);
  const discussed = claims.filter(({ item }) => item !== undefined).length;
  return rejected.length > 0 || discussed >= count - 1 ? only(approved) : undefined;
}

/** The number in each option, where every option is one number with or without a unit. */
function amountsOf(options: readonly string[]): number[] | undefined {
  const amounts = options.flatMap((option) => parseQuantity(option, [])?.value ?? []);
  return new Set(amounts).size === options.length ? amounts : undefined;
}

function indexesWhere<Item>(items: readonly Item[], test: (item: Item) => boolean): number[] {
  return items.flatMap((item, index) => (test(item) ? [index] : []));
}

function only(options: number[]): number | undefined {
  return options.length === 1 ? options[0] : undefined;
}

/** The option that a reply's conclusion, or else its last or first sentence, repeats in nearly the same words. */
function paraphrasedOption(text: string, options: readonly string[], whole: string): Chosen | undefined {
  const stems = options.map((option) => stemsOf(withoutMarkup(option)));
  const closing = sentencesOf(text.slice(-1200));
  const at = closing.findLastIndex((sentence) => SUMS_UP.test(sentence) || /\banswer(?: is|:)/i.test(sentence));
  // After a heading such as "Conclusion:", the words are on the next line.
  const isHeading = /^.{0,20}$|:$/.test(closing[at] ?? "");
  const sentences = at >= 0 ? [closing[isHeading ? at + 1 : at]] : [closing.at(-1), sentencesOf(text.slice(0, 600))[0]];
  return sentences
    .map((sentence = "") => chosen(optionIn(sentence, stems), onlyPlaceOf(sentence, whole)))
    .find(Boolean);
}

function optionIn(sentence: string, stems: Set<string>[]): number | undefined {
  if (SUPPOSES.test(sentence) || /\b(?:incorrect|wrong|false|whether|either)\b|^•|[:?]$/i.test(sentence))
    return undefined;
  const said = stemsOf(sentence.split(/, (?:but|not|whereas)\b| rather than | unlike | because /)[0] ?? "");
  const relevant = [...said].filter((stem) => NEGATIONS.has(stem) || stems.some((own) => own.has(stem)));
  const matching = indexesWhere(stems, (own) => {
    const shared = relevant.filter((stem) => own.has(stem));
    const differing = [...own, ...relevant].filter((stem) => !shared.includes(stem));
    const tellsApart = stems.every(
      (other) => other === own || shared.some((stem) => !other.has(stem)) || differing.length === 0,
    );
    // An option of one word is either mentioned or not.
    const isClose = shared.length > 1 && differing.length * 3 <= shared.length;
    return isClose && tellsApart && !differing.some((stem) => NEGATIONS.has(stem) || DECISIVE.test(stem));
  });
  return only(matching);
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
