import { firstAndLast } from "../answers/context.js";
import { FUNCTION_WORDS, UNITS } from "./vocabulary.js";
import { type Passage, type Run, UNSPACED, type Word } from "./words.js";

/** Every place where a text has all of a key's words in a row, however they are spaced: "bee keeper", "beekeeper". */
export function findMentions(key: Passage, passage: Passage): Run[] {
  const runs: Run[] = [];
  if (key.words.length === 0) return runs;
  for (let from = 0; from < passage.words.length; from++) {
    const to = endOfMatch(key.words, passage.words, from);
    if (to === undefined) continue;
    runs.push({ from, to });
    from = to;
  }
  return firstAndLast(runs).filter((run) => isWhole(passage, run) && !isLookalike(key, passage, run));
}

/** Whether a text is one of the keys, and nothing more. */
export function isAmong(passage: Passage, keys: Passage[]): boolean {
  return keys.some((key) => findMentions(key, passage).some(({ from, to }) => to - from + 1 === passage.words.length));
}

/** Letters that are numbers only after a name, as in World War I. */
const NUMERALS = new Map(Object.entries({ i: "1", v: "5", x: "10" }));

function endOfMatch(wanted: Word[], words: Word[], from: number): number | undefined {
  let at = from;
  for (let next = 0; next < wanted.length; ) {
    const [one, other] = [wanted[next] as Word, words[at]];
    if (!other || (at > from && breaksPhrase(one, other))) return undefined;
    const isUnit =
      wanted[next - 1]?.number && (UNITS.get(one.form) ?? one.form) === (UNITS.get(other.form) ?? other.form);
    const isNumeral = next > 0 && (NUMERALS.get(one.form) ?? one.form) === (NUMERALS.get(other.form) ?? other.form);
    const steps =
      one.form === other.form || isUnit || isNumeral
        ? [1, 1]
        : (respaced(wanted, next, words, at) ?? abbreviated(wanted, next, words, at));
    if (!steps) return undefined;
    next += steps[0] as number;
    at += steps[1] as number;
  }
  return at - 1;
}

/** A phrase does not run over a full stop, unless the key has one there. A list may run over lines. */
function breaksPhrase(wanted: Word, word: Word): boolean {
  return /^[.!?]\s/.test(word.gap) && word.capital && !wanted.gap.includes(".") && !wanted.capital;
}

/** How many words of each text spell the same letters from here on. */
function respaced(wanted: Word[], next: number, words: Word[], at: number): [number, number] | undefined {
  const first = [wanted[next] as Word, words[at] as Word] as const;
  if (first[0].plain[0] !== first[1].plain[0] || first[0].number || first[1].number) return undefined;
  const [split, start, whole] =
    first[0].plain.length < first[1].plain.length ? [wanted, next, first[1]] : [words, at, first[0]];
  let letters = "";
  for (let count = 1; count <= 8; count++) {
    const piece = split[start + count - 1];
    if (!piece || (count > 1 && !/^(?:[ _-]|\. ?)$/.test(piece.gap))) return undefined;
    if (count > 1 && (letters + piece.plain === whole.plain || letters + piece.form === whole.form)) {
      return split === wanted ? [count, 1] : [1, count];
    }
    letters += piece.plain;
    if (!whole.plain.startsWith(letters)) return undefined;
  }
  return undefined;
}

/** The same where one text has a name and the other its initials: NATO, the UK. */
function abbreviated(wanted: Word[], next: number, words: Word[], at: number): [number, number] | undefined {
  const [one, other] = [initialsAt(wanted, next), initialsAt(words, at)];
  const isSame = (short: Word, { letters }: Initials) =>
    letters === short.plain || (/^usa?$/.test(letters) && /^usa?$/.test(short.plain));
  if (wanted[next]?.acronym && other && isSame(wanted[next] as Word, other)) return [1, other.count];
  if (words[at]?.acronym && one && isSame(words[at] as Word, one)) return [one.count, 1];
  const areStates = one && other && /^usa?$/.test(one.letters) && /^usa?$/.test(other.letters);
  return areStates ? [one.count, other.count] : undefined;
}

interface Initials {
  letters: string;
  count: number;
}

/** Of the whole name that starts here. Two letters could stand for too many names, so only "United …" has those. */
function initialsAt(words: Word[], from: number): Initials | undefined {
  if (!words[from]?.capital) return undefined;
  let [letters, count] = ["", 0];
  for (let at = from; at < from + 8; at++) {
    const word = words[at];
    if (!word || (at > from && !(word.gap === " " || (word.plain.length === 1 && word.gap === ".")))) break;
    if (word.capital) [letters, count] = [letters + word.plain[0], at - from + 1];
    else if (!/^(?:of|and|for)$/.test(word.plain)) break;
  }
  const isKnown = letters.length > 2 || (letters.length === 2 && /^(?:united|u)$/.test(words[from]?.plain ?? ""));
  return isKnown && (!/^usa?$/.test(letters) || /^s(?:tates)?$/.test(words[from + 1]?.plain ?? ""))
    ? { letters, count }
    : undefined;
}

let segmenter: Intl.Segmenter | undefined;

/** Not a piece of a longer word or code: B in B12, 京都 in 東京都, AB-12 in AB-12-C. */
export function isWhole({ text, words }: Passage, { from, to }: Run): boolean {
  const [previous, first, last, next] = [words[from - 1], words[from] as Word, words[to] as Word, words[to + 1]];
  if (UNSPACED.test(first.plain)) {
    segmenter ??= new Intl.Segmenter(undefined, { granularity: "word" });
    const start = Math.max(0, first.start - 20);
    const segments = segmenter.segment(text.slice(start, first.start + 20));
    const before = segments.containing(first.start - start - 1);
    // Japanese parts its words with kana, so a lone kanji in front belongs to the name.
    const isPrefixed =
      /^\p{sc=Han}{2}$/u.test(`${before?.segment}${first.plain}`) &&
      /\p{sc=Hiragana}/u.test(segments.containing(0)?.input ?? "");
    return !isPrefixed && segments.containing(first.start - start)?.index === first.start - start;
  }
  const written = text.slice(first.start, last.end);
  const isCode = /\d|\w\.\w\w/.test(written) && !/\s/.test(written);
  const joins = (left?: Word, right?: Word) =>
    left !== undefined &&
    right !== undefined &&
    !UNSPACED.test(left.plain + right.plain) &&
    (right.gap === "" || (isCode && to > from && /^[./-]$/.test(right.gap)));
  return !joins(previous, first) && !joins(last, next);
}

/** In a sentence, "us" is not the US, "it" is not the novel It, and "one" is not "first". */
function isLookalike(key: Passage, { words, text }: Passage, { from, to }: Run): boolean {
  const word = words[from] as Word;
  const isQuoted = /^"\w+[.,]?"/.test(text.slice(Math.max(0, word.start - 1), word.end + 2));
  if (to - from + 1 === words.length || isQuoted) return false;
  const [wanted] = key.words as [Word];
  if (key.words.length === 1 && wanted.number) return wanted.number === "ordinal" && word.number !== "ordinal";
  if (to > from || !(FUNCTION_WORDS.has(word.plain) || word.plain.length === 1) || UNSPACED.test(word.plain))
    return false;
  const opensSentence = words[from - 1]?.sentence !== word.sentence && words[to + 1]?.gap === " ";
  if (word.plain === "i" && words[to + 1]?.gap === " " && !words[from - 1]?.capital) return true;
  return wanted.capital && (!word.capital || (opensSentence && FUNCTION_WORDS.has(word.plain)));
}
