import { isWhole } from "./mentions.js";
import {
  ASKS_FOR_PERSON,
  ASKS_FOR_PLACE,
  ASKS_FOR_SET,
  CONTRASTS,
  FUNCTION_WORDS,
  KINDS,
  SUFFIXES,
  TITLES,
  UNITS,
} from "./vocabulary.js";
import { type Exchange, follows, isContent, type Passage, type Run, type Word } from "./words.js";

/**
 * Places where a reply has a key in other words: "Argentina and Chile" for "Chile and Argentina", "Wilhelm Röntgen"
 * for "Wilhelm Conrad Röntgen". A word may be moved or left out, but never replaced by another.
 */
export function findNearMentions(key: Passage, exchange: Exchange): Run[] {
  const terms = termsOf(key, exchange.asks(ASKS_FOR_SET));
  if (terms.length > MOST_TERMS || !terms.some(({ word }) => isContent(word))) return [];
  const { words, text } = exchange.said;
  const runs: Run[] = [];
  const isPerson = exchange.asks(ASKS_FOR_PERSON);
  const initials = terms.map(({ word }) => (word.capital ? word.plain[0] : "?")).join("");
  for (let at = 0, tried = 0; at < words.length && tried < MOST_TRIES; at++) {
    const word = words[at] as Word;
    if (exchange.question.forms.has(word.form)) continue;
    const isAcronym = terms.length > 1 && word.plain === initials && /^[A-Z]+$/.test(text.slice(word.start, word.end));
    if (isAcronym && !isPerson && runs.push({ from: at, to: at }) > MOST_TRIES) break;
    const anchor = terms.findIndex((term) => isAlike(term.word, word, terms.length > 1 ? 4 : 5));
    if (anchor < 0) continue;
    tried++;
    const placed = inCaseOfReply(place(terms, anchor, at, words, isPerson), exchange.said);
    const places = placed.flatMap((term) => term.at ?? []);
    const run = { from: Math.min(...places), to: Math.max(...places) };
    if (!isWhole(exchange.said, run) || changesLabel(placed, run, exchange.said)) continue;
    if (!keepsWordsTogether(placed, words) || !isEnough(placed, run, exchange, isPerson)) continue;
    runs.push(run);
    at = run.to;
  }
  return runs;
}

/** A word of the key that carries meaning. */
interface Term {
  word: Word;
  /** What joins it to the term before: nothing, a comma, or words such as "of" and "and". */
  link: string;
  /** Where the reply has it. */
  at?: number;
}

const MOST_TERMS = 12;
const MOST_TRIES = 100;

function termsOf({ words }: Passage, isSet: boolean): Term[] {
  const terms: Term[] = [];
  const comma = isSet ? "and" : ",";
  let link = "";
  for (const word of words) {
    // A capital makes a name of a small word: "Chandragupta I", "Theresa May".
    const isTime = word.plain === "am" && terms.at(-1)?.word.number;
    const isName = word.capital && (word === words.at(-1) || word.plain.length === 1);
    if (FUNCTION_WORDS.has(word.plain) && !isTime && !isName) {
      link ||= word.form;
    } else {
      terms.push({ word, link: terms.length === 0 ? "" : link || (/[,;/]/.test(word.gap) ? comma : "") });
      link = "";
    }
  }
  return terms;
}

const isList = (terms: Term[]) => terms.some(({ link }) => link === "and");

/** Finds each term as near to the anchor as it can: in its sentence, or for a list, in the next few lines. */
function place(terms: Term[], anchor: number, at: number, words: Word[], isPerson: boolean): Term[] {
  const reach = isList(terms) ? 40 : 8;
  const taken = new Set([at]);
  const distances = Array.from({ length: reach }, (_, index) => index + 1);
  return terms.map((term, index) => {
    if (index === anchor) return { ...term, at };
    const ahead = Math.sign(index - anchor);
    const fits = (word: Word) =>
      isAlike(term.word, word, 4) ||
      (terms[index - 1]?.word.number && UNITS.get(term.word.form) === word.form) ||
      (isPerson && isSpelledNearly(term.word, word));
    const spots = distances.flatMap((distance) => [at + ahead * distance, at - ahead * distance]);
    const found = spots.find((spot) => {
      const word = words[spot];
      return word && (word.sentence === words[at]?.sentence || isList(terms)) && !taken.has(spot) && fits(word);
    });
    if (found !== undefined) taken.add(found);
    return { ...term, at: found };
  });
}

/** Keys are often in capitals throughout, so it is the reply that shows whether the words are a name. */
function inCaseOfReply(terms: Term[], { words }: Passage): Term[] {
  const isCommon = words[0]?.capital && terms.every(({ at }) => !words[at ?? -1]?.capital);
  return isCommon ? terms.map((term) => ({ ...term, word: { ...term.word, capital: false } })) : terms;
}

/** A few plain words with no grammar around them are a label or a list, in which each word counts. */
function changesLabel(terms: Term[], { from, to }: Run, { words }: Passage): boolean {
  const isBare = words.length <= terms.length + 3 && words.every(isContent);
  const isPlain = terms.every(({ word, link }) => !word.capital && !word.number && /^,?$/.test(link));
  const isChanged = to - from + 1 !== terms.length || terms.some(({ at }) => at === undefined);
  return isBare && isPlain && terms.length > 2 && isChanged;
}

/** Neighbours in the key still belong together in the reply. */
function keepsWordsTogether(terms: Term[], words: Word[]): boolean {
  const isOther = (at: number) => isContent(words[at]) && !terms.some((term) => term.at === at);
  return terms.every((right, index) => {
    const left = terms[index - 1];
    if (left?.at === undefined || right.at === undefined) return true;
    const step = right.at - left.at;
    const between = words.slice(Math.min(left.at, right.at) + 1, Math.max(left.at, right.at));
    const turns = ({ form }: Word) => /^(?:n?or|not|never)$/.test(form) && right.link !== form;
    if (between.some((word) => turns(word) && !terms.some((term) => term.word.form === word.form))) return false;
    if (right.link === "and" || (right.link === "," && isList(terms)))
      return !hasExtraItem(terms, words, left.at, right.at);
    const isTurnedName =
      right.link === "," && right.word.capital && terms.filter(({ link }) => link === ",").length === 1;
    if (right.link !== "") return step > 0 || isTurnedName || /^(?:of|in|for|on|at)$/.test(right.link);
    if (step === 1) return true;
    if (left.word.number || right.word.number) {
      // "Season 2" is the "second season".
      const ordinal = [left.word, right.word, words[left.at], words[right.at]].some(
        (word) => word?.number === "ordinal",
      );
      const isRange = left.word.number && right.word.number && right.word.gap === "-" && between[0]?.plain === "to";
      return (
        (step === -1 && ordinal) ||
        (step === 2 && Boolean(isRange)) ||
        (!left.word.number && step === 2 && !between[0]?.number)
      );
    }
    if (CONTRASTS.has(left.word.plain)) return step === 2 && follows(between[0]) && !left.word.capital;
    const isSwapped = step < 0 && between.every(isContent);
    if (isSwapped && (follows(words[right.at + 1]) || !left.word.capital)) return false;
    // "Michael Jackson and Eddie Jordan" does not name Michael Jordan.
    const isPaired = (at: number, side: number) => isOther(at + side) && follows(words[Math.max(at, at + side)]);
    const isOnePhrase = step > 0 && step <= 3 && between.every(isContent);
    return isOnePhrase || !(isPaired(left.at, 1) && isPaired(right.at, -1));
  });
}

/** "Red, green and blue" is not "red and blue". */
function hasExtraItem(terms: Term[], words: Word[], one: number, other: number): boolean {
  const parts = (word?: Word) => word?.gap.includes(",") || word?.form === "and";
  return words.slice(Math.min(one, other) + 1, Math.max(one, other)).some((word, offset) => {
    const at = Math.min(one, other) + 1 + offset;
    return isContent(word) && !terms.some((term) => term.at === at) && parts(word) && parts(words[at + 1]);
  });
}

/** Whether the terms that the reply lacks can be spared. */
function isEnough(all: Term[], run: Run, exchange: Exchange, isPerson: boolean): boolean {
  const { question, said } = exchange;
  const lacking = all.filter(({ at }) => at === undefined);
  if (lacking.length === 0) return true;
  if (lacking.some(({ word }) => word.number) || isReplaced(all, run, exchange)) return false;
  const isNamed = ({ word, at = -1 }: Term) => word.capital && word.form === said.words[at]?.form;
  const terms = all.filter(
    ({ word, at }, index) =>
      at !== undefined ||
      !((TITLES.has(word.plain) && index < 2 && index < all.length - 1) || SUFFIXES.has(word.plain)),
  );
  const found = terms.filter(({ at, word }) => at !== undefined && !question.forms.has(word.form));
  const missing = terms.filter(
    ({ word, at }) =>
      at === undefined && !question.forms.has(word.form) && !(KINDS.has(word.form) && found.every(isNamed)),
  );
  if (missing.length === 0) return !found.every(({ word }) => CONTRASTS.has(word.plain));
  // Each item of a list needs its last word: "Lennon and McCartney".
  const endsItem = (term: Term) => terms[terms.indexOf(term) + 1]?.link !== "";
  if (isList(terms))
    return missing.every((term) => term.word.capital && !endsItem(term) && !CONTRASTS.has(term.word.plain));

  const [first, last] = [terms[0] as Term, terms.at(-1) as Term];
  const endOfName = terms.findIndex(({ link, word }, index) => !word.capital || (index > 0 && link !== ""));
  // A name, and then where it is: "Landover, Maryland".
  if (endOfName > 0 && terms.slice(0, endOfName).every(isNamed)) {
    const { link } = terms[endOfName] as Term;
    if ((link === "," && terms.filter((term) => term.link === ",").length < 3) || (isPerson && link === "in"))
      return true;
  }
  // A description, and then the name: "Swedish botanist Carl Linnaeus".
  const name = terms.slice(terms.findLastIndex(({ word }) => !word.capital) + 1);
  const isDescribed = name.length > 0 && name.length < terms.length && /^,?$/.test(name[0]?.link ?? "");
  if (isPerson && isDescribed && name.every(isNamed)) return true;

  if (missing.some(({ word, link }) => CONTRASTS.has(word.plain) || link === ",")) return false;
  if (!isPerson && isShortName(terms, run, exchange)) return true;
  if (endOfName < 0) {
    const isSurname = isPerson && isNamed(last) && (said.words[last.at ?? -1]?.capital === true || found.length > 1);
    return last.at !== undefined && (isSurname || (first.at !== undefined && found.length > 1));
  }
  const isSentenceCase = (term: Term) => term === first && terms[1]?.word.capital === false;
  if (missing.some((term) => term.word.capital && !isSentenceCase(term))) return false;
  return found.length > Math.max(1, missing.length);
}

/**
 * A sentence that restates the question may shorten a name, since the question says what is meant: "The war was
 * decided at Yorktown" for "Yorktown campaign". Countries and cities are too often parts of each other's names.
 */
function isShortName(terms: Term[], run: Run, exchange: Exchange): boolean {
  const { words } = exchange.said;
  const kept = terms.flatMap(({ at }) => words[at ?? -1] ?? []);
  const isHalf = kept.length * 2 > terms.length || terms.length === 2;
  if (!isHalf || !kept.every(({ capital, sentence }) => capital && sentence === 0) || run.from === 0) return false;
  return exchange.countAsked(words.slice(0, run.from)) > 1 && !exchange.asks(ASKS_FOR_PLACE);
}

/** Whether another word stands where one of the key's is missing: "Atlantic Ocean" for "Pacific Ocean". */
function isReplaced(terms: Term[], { from, to }: Run, { said: { words }, question }: Exchange): boolean {
  const lacking = terms.filter(({ at }) => at === undefined).map(({ word }) => word);
  const isName = lacking.every(({ capital }) => capital);
  const isOther = (at: number) => {
    const word = words[at];
    if (!word || !isContent(word) || terms.some((term) => term.at === at)) return false;
    if (lacking.some((wanted) => isShortFor(word, wanted) || isShortFor(wanted, word))) return false;
    // King Charles is not Prince Charles, but Dr Henry Higgins is Professor Henry Higgins.
    if (TITLES.has(word.plain)) return terms.length === 2 && lacking.some(({ plain }) => TITLES.has(plain));
    return isName ? word.capital : !question.forms.has(word.form);
  };
  const isOtherBeside = (at: number, side: number, link = "") => {
    const later = words[Math.max(at, at + side)];
    const isAfterInitial = later?.gap === ". " && words[Math.min(at, at + side)]?.plain.length === 1;
    const isOwner = words[Math.min(at, at + side)]?.plain.endsWith("'s");
    const isJoined =
      (follows(later) && !(isName && isOwner)) || isAfterInitial || (link === "," && later?.gap === ", ");
    const passesLink = /\w/.test(link) && !isContent(words[at + side]);
    return isJoined && isOther(at + side * (passesLink ? 2 : 1));
  };
  const isBare = words.length <= terms.length + 3;
  if (!isName && isBare && words.some((_, at) => (at < from || at > to) && isOther(at))) return true;
  const isCut = (index: number) => terms[index] !== undefined && terms[index].at === undefined;
  // What is left of a name must not run into another: "Girls Aloud" for "Spice Girls".
  const runsOn = ({ at }: Term, index: number) =>
    at !== undefined && isCut(index - 1) && terms[index + 1]?.link !== "" && isOtherBeside(at, 1);
  if (isName && (terms.some(runsOn) || (from === to && isOtherBeside(from, -1)))) return true;
  return terms.some(({ at, link }, index) => {
    const [before, after] = [terms[index - 1], terms[index + 1]];
    if (at === undefined) return false;
    return (
      (before && before.at === undefined && isOtherBeside(at, -1, link)) ||
      (after && after.at === undefined && isOtherBeside(at, 1, after.link))
    );
  });
}

/** An initial, or a name cut short: Thad for Thaddeus. */
function isShortFor(short: Word, long: Word): boolean {
  return short.capital && long.capital && long.plain.startsWith(short.plain);
}

/** The same word, another spelling of it, or another ending on a stem of at least `letters`. */
function isAlike(wanted: Word, word: Word, letters: number): boolean {
  if (wanted.form === word.form) return true;
  if (wanted.number || word.number || Math.min(wanted.form.length, word.form.length) < 4) return false;
  if (wanted.form[0] !== word.form[0]) return false;
  if ((word.capital || word.form.length > 7) && phoneticKey(wanted) === phoneticKey(word)) return true;
  // In a name, another ending is often another name: Dominica and Dominican, Julia and Julian.
  const ending =
    wanted.capital && word.capital ? /(?:ation|ing|(?<=\p{L}{7})[ae])$/u : /(?:ation|ion|ing|ed|ical|ic|al|ry|[aey])$/;
  const stemsOf = ({ form }: Word) => [form, form.replace(ending, ""), form.replace(/is(?:m|t|tic)$/, "is")];
  const compared = (stem: string) => (word.capital ? stem : stem.replace(/(\p{L})\1$/u, "$1"));
  const stems = stemsOf(word).map(compared);
  return stemsOf(wanted).some((stem) => stem.length >= letters && stems.includes(compared(stem)));
}

/** The same for spellings that are said alike: haemoglobin and hemoglobin, Phillip and Philip. */
function phoneticKey({ plain }: Word): string {
  return plain
    .replace(/[ao]e(?!$)/g, "e")
    .replaceAll("ph", "f")
    .replaceAll("x", "ks")
    .replace(/c?k|c(?=[aou])/g, "k")
    .replace(/e?y/g, "i")
    .replaceAll("z", "s")
    .replace(/([^aeiou])\1/g, "$1");
}

/** Names are transliterated in several ways: Dmitri and Dmitry. */
function isSpelledNearly({ capital, plain: one }: Word, word: Word): boolean {
  const other = word.plain;
  if (!capital || !word.capital || Math.max(one.length, other.length) < 6 || one[0] !== other[0]) return false;
  let same = 0;
  while (same < one.length && one[same] === other[same]) same++;
  const [rest, otherRest] = [one.slice(same), other.slice(same)];
  return rest.slice(1) === otherRest.slice(1) || rest.slice(1) === otherRest || rest === otherRest.slice(1);
}
