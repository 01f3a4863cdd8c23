import type { Verdict } from "../scorer.js";
import { fold } from "../typography.js";
import type { Span } from "./context.js";

/** A verdict with the marks of these words among its findings. */
export function marked(verdict: Verdict, reply: string, ...excerpts: (Excerpt | undefined)[]): Verdict {
  const marks = marksOf(reply, excerpts);
  return marks ? { ...verdict, findings: { ...verdict.findings, marks } } : verdict;
}

/**
 * Finds in the reply itself the words that a reader took from its own form of it, which has no markup, thinking or
 * echo. Words that cannot be told from their like elsewhere get no mark, and nor does a reply that is nothing else.
 */
function marksOf(reply: string, excerpts: (Excerpt | undefined)[]): Mark[] | undefined {
  const known = new Map<string, Letters>();
  const lettersIn = (text: string) => known.get(text) ?? (known.set(text, lettersOf(text)).get(text) as Letters);
  const marks = new Map<number, string>();
  for (const excerpt of excerpts.slice(0, MOST_MARKS)) {
    const span = excerpt && excerpt.end > excerpt.start ? placeOf(excerpt, reply, lettersIn) : undefined;
    const words = span && reply.slice(span.start, span.end);
    if (!span || !words || words === reply.trim() || words.length > LONGEST_MARK) continue;
    if (words.length > (marks.get(span.start)?.length ?? 0)) marks.set(span.start, words);
  }
  // A slice of a string keeps the whole of it in memory, and a copy does not.
  return marks.size > 0 ? structuredClone([...marks].sort(([a], [b]) => a - b)) : undefined;
}

/** Where the words begin in the reply, and the words, by which a view can tell that its text is the one that was scored. */
export type Mark = [start: number, words: string];

/** A part of the text that a reader worked on. */
export interface Excerpt extends Span {
  within: string;
}

export const excerptOf = (within: string, { start, end }: Span): Excerpt => ({ within, start, end });

/** For a reader that keeps no positions. Nothing, unless the words stand in just one place. */
export function onlyPlaceOf(words: string, within: string): Excerpt | undefined {
  const [start, another] = startsOf(words, within, 2);
  return start === undefined || another !== undefined ? undefined : { within, start, end: start + words.length };
}

export function startsOf(words: string, text: string, most = Number.POSITIVE_INFINITY): number[] {
  const starts: number[] = [];
  for (let at = words ? text.indexOf(words) : -1; at >= 0 && starts.length < most; at = text.indexOf(words, at + 1))
    starts.push(at);
  return starts;
}

const MOST_MARKS = 30;
const LONGEST_MARK = 500;

function placeOf(excerpt: Excerpt, reply: string, lettersIn: (text: string) => Letters): Span | undefined {
  const { within, start, end } = excerpt;
  const words = within.slice(start, end);
  if (within.length === reply.length && fold(reply.slice(start, end)) === fold(words)) return excerpt;
  const [own, whole] = [lettersIn(within), lettersIn(reply)];
  const from = own.places.findIndex((place) => place >= start);
  const sought = own.text.slice(from, own.places.findLastIndex((place) => place < end) + 1);
  if (from < 0 || !sought) {
    const [alike, found] = [startsOf(words, within), startsOf(words, reply)];
    const at = alike.length === found.length ? found[alike.indexOf(start)] : undefined;
    return at === undefined ? undefined : { start: at, end: at + words.length };
  }

  const [alike, found] = [startsOf(sought, own.text), startsOf(sought, whole.text)];
  const fit = (mine: number, theirs: number) =>
    agreement(own.text, mine - 1, whole.text, theirs - 1, -1) +
    agreement(own.text, mine + sought.length, whole.text, theirs + sought.length, 1);
  const closest = clearBest(found, (theirs) => fit(from, theirs));
  const isMutual = closest !== undefined && clearBest(alike, (mine) => fit(mine, closest)) === from;
  const at = isMutual ? closest : alike.length === found.length ? found[alike.indexOf(from)] : undefined;
  if (at === undefined) return undefined;

  const last = whole.places[at + sought.length - 1] as number;
  const span = { start: whole.places[at] as number, end: last + ((reply.codePointAt(last) ?? 0) > 0xffff ? 2 : 1) };
  // The signs around the letters, as in "-$5" and "(12%)", belong to the words where the reply has them too.
  const [, before = "", after = ""] = /^([^\p{L}\p{N}]*).*[\p{L}\p{N}](.*)$/su.exec(words) ?? [];
  const fraction = /\\[dt]?frac ?\{$/.exec(reply.slice(Math.max(0, span.start - 8), span.start));
  if (fraction && words.includes("/") && reply[span.end] === "}")
    [span.start, span.end] = [span.start - fraction[0].length, span.end + 1];
  span.start -= sharedSigns(
    [...before].reverse(),
    [...reply.slice(Math.max(0, span.start - 20), span.start)].reverse(),
  );
  span.end += sharedSigns([...after], [...reply.slice(span.end, span.end + 20)]);
  return span;
}

/** How much of the reply, going outwards, is these signs. LaTeX escapes some of them, and a minus has many forms. */
function sharedSigns(signs: string[], beside: string[]): number {
  let [at, length] = [0, 0];
  for (const sign of signs) {
    const skipped = beside[at] === "\\" && sign !== "\\" ? 1 : 0;
    const given = beside[at + skipped] ?? "";
    if (given.replace(/[‐-―−]/, "-") !== sign && given !== sign) break;
    at += skipped + 1;
    length += skipped + given.length;
  }
  return length;
}

/** A text's letters and digits, which a reader leaves as they are, and the position of each. */
interface Letters {
  text: string;
  places: number[];
}

function lettersOf(source: string): Letters {
  const letters: Letters = { text: "", places: [] };
  for (const { 0: piece, 1: ascii, index } of source.matchAll(/([A-Za-z\d]+)|[\p{L}\p{N}]/gu)) {
    const plain =
      ascii?.toUpperCase() ??
      fold(piece)
        .normalize("NFKD")
        .replace(/[^\p{L}\p{N}]/gu, "");
    letters.text += plain;
    for (let at = 0; at < plain.length; at++) letters.places.push(ascii ? index + at : index);
  }
  return letters;
}

/** How many letters two texts share from these places on. To end together counts as well. */
function agreement(one: string, at: number, other: string, otherAt: number, step: 1 | -1): number {
  for (let count = 0; count < 60; count++) {
    const letter = one[at + count * step];
    if (letter !== other[otherAt + count * step]) return count;
    if (letter === undefined) return count + BEYOND_CHANCE;
  }
  return 60;
}

const BEYOND_CHANCE = 4;

function clearBest(places: number[], fitOf: (place: number) => number): number | undefined {
  let best: { place?: number; fit: number } = { fit: BEYOND_CHANCE - 1 };
  for (const place of places) {
    const fit = fitOf(place);
    if (fit >= best.fit) best = { place: fit > best.fit ? place : undefined, fit };
  }
  return best.place;
}
