import { withoutMarkup } from "../answers/prose.js";
import { readNumber } from "../answers/read-number.js";
import { plainTypography } from "../typography.js";
import { alternativesTo, OFFERS_LABELS } from "./alternatives.js";
import { findCommitment } from "./commitment.js";
import { type CalendarDate, compareDates, findDates, parseDate } from "./dates.js";
import { withoutRemarks } from "./key-kinds.js";
import { findMentions } from "./mentions.js";
import { ASKS_FOR_PLACE, findNearMentions } from "./near-mentions.js";
import type { Exchange, Reading } from "./reading.js";
import { AUXILIARIES, DEGREES, FUNCTION_WORDS, KINDS, LABEL_FRAMES, NAME_PREFIXES, SUFFIXES } from "./vocabulary.js";
import { follows, isContent, type Passage, type Run, spanOf, textOf, toPassage, UNSPACED, type Word } from "./words.js";

/** Reads a name, a term, a date or a label. `accepted` are all the keys of the case. */
export function readShortText(written: string, accepted: Passage[], exchange: Exchange): Reading {
  const { said } = exchange;
  const key = toKey(written);
  const date = parseDate(key.text);
  const offered = [exchange.question, exchange.system].flatMap((prompt) => alternativesTo(key, prompt));
  const isLabel = !date && isLabelKey(key, offered, exchange);
  const as = date ? "a date" : isLabel ? "a label" : "a short answer";

  const currency = /\p{Sc}/u.exec(key.text)?.[0];
  if (currency && /\p{Sc}/u.test(said.text) && !said.text.includes(currency)) {
    return { pass: false, as, fault: "names another currency" };
  }

  const whole = findMentions(key, said);
  if (
    whole.some(({ from, to }) => to - from + 1 === said.words.length) &&
    !exchange.question.forms.has(key.words[0]?.form ?? "")
  ) {
    return { pass: true, as, read: textOf(said, whole[0] as Run) };
  }
  const named = date ? datedRuns(date, exchange) : whole.length > 0 || isLabel ? whole : looseRuns(key, exchange);
  if (named.length === 0) return { pass: false, as };

  const rivals = [
    ...offered.filter((other) => !isAmong(other, accepted)).flatMap((other) => findMentions(other, said)),
    ...(key.text.includes("_") ? otherIdentifiers(said, accepted) : []),
  ].filter((rival) => !named.some((run) => holds(run, rival)));
  const runs = named.filter(
    (run) => !rivals.some((rival) => holds(rival, run)) && !isPartOfLonger(run, key, isLabel, exchange),
  );
  if (runs.length === 0) return { pass: false, as, fault: "has it only as part of something longer" };
  if (isOtherAmount(runs, key, exchange)) return { pass: false, as, fault: "gives another amount" };
  if (isOnlyListed(runs, key, accepted, exchange)) return { pass: false, as, fault: "lists several answers" };

  const isClosed = isLabel || offered.length > 0;
  const { run, fault } = findCommitment(exchange, { runs, rivals, keys: accepted, isClosed });
  return { pass: run !== undefined, as, read: run && textOf(said, run), fault };
}

export function toKey(written: string): Passage {
  return toPassage(withoutMarkup(plainTypography(written)));
}

const ASKS_FOR_ORDER = /\b(?:sort|sorted|alphabeti\w+|reverse|unscramble|arrange|in (?:\w+ )?order(?! to))\b/i;

/** A label is one of a closed set, so its neighbours may differ from it by a single word. So may a sorted list. */
function isLabelKey(key: Passage, offered: Passage[], exchange: Exchange): boolean {
  return (
    /^\S*[\p{L}\d]_[\p{L}\d]\S*$/u.test(key.text) ||
    (offered.length > 0 && !key.words[0]?.capital) ||
    exchange.asks(OFFERS_LABELS) ||
    exchange.asks(ASKS_FOR_ORDER) ||
    (offered.length > 0 && OFFERS_LABELS.test(exchange.system.text))
  );
}

/** The key without its remark in brackets, and each side of an "or" in it, in these or other words. */
function looseRuns(key: Passage, exchange: Exchange): Run[] {
  const main = withoutRemarks(key.text);
  const sides = main.split(/ or /);
  const ways = sides.length === 2 && !/\d/.test(main) ? sides : [main];
  return ways
    .flatMap((text) => {
      const way = toPassage(text);
      const whole = text === key.text ? [] : findMentions(way, exchange.said);
      return whole.length > 0 ? whole : findNearMentions(way, exchange);
    })
    .sort((one, other) => one.from - other.from);
}

function datedRuns(key: CalendarDate, exchange: Exchange): Run[] {
  const { said } = exchange;
  const dates = findDates(said.text).slice(0, 200);
  const like = (likeness: string) => dates.filter((date) => compareDates(key, date) === likeness);
  // A year answers "when", unless the reply goes on to a wrong day or month in it.
  const mayBeVague =
    exchange.asks(/\bwhen\b|\byear\b/i) &&
    !exchange.asks(/\b(?:date|day|month|exactly)\b/i) &&
    like("other").every(({ year }) => year !== key.year && year !== undefined);
  const same = like("same");
  const found =
    same.length > 0 || !mayBeVague
      ? same
      : like("vaguer").filter(
          (date) => date === dates[0] && date.year && (date.month || !exchange.question.forms.has(String(date.year))),
        );
  return found.map(({ start, end }) => ({
    from: said.words.findIndex((word) => word.end > start),
    to: said.words.findLastIndex((word) => word.start < end),
  }));
}

const holds = (outer: Run, inner: Run) => outer.from <= inner.from && inner.to <= outer.to;

function isAmong(passage: Passage, keys: Passage[]): boolean {
  return keys.some((key) => findMentions(key, passage).some(({ from, to }) => to - from + 1 === passage.words.length));
}

/** Beside a key such as card_arrival, any other name with an underscore is another label. */
function otherIdentifiers(said: Passage, accepted: Passage[]): Run[] {
  const runs: Run[] = [];
  for (const [at, { gap }] of said.words.entries()) {
    const last = runs.at(-1);
    if (gap !== "_" || at === 0) continue;
    if (last?.to === at - 1) last.to = at;
    else if (runs.push({ from: at - 1, to: at }) > 200) break;
  }
  return runs.filter((run) => !isAmong(toPassage(textOf(said, run)), accepted));
}

function isPartOfLonger({ from, to }: Run, key: Passage, isLabel: boolean, exchange: Exchange): boolean {
  const { words, text } = exchange.said;
  const [before, first, last, after] = [words[from - 1], words[from] as Word, words[to] as Word, words[to + 1]];
  if ((before && first.gap === "_") || after?.gap === "_") return true;
  if (after?.gap === "-" && /^(?:free|less|like)$/.test(after.plain)) return true;
  if (before && follows(first) && !exchange.question.forms.has(before.form)) {
    if (NAME_PREFIXES.has(before.plain) && !before.plain.endsWith("ern") && before.capital && first.capital)
      return true;
    if (/^(?:vice|ex|half|step|pseudo|great)$/.test(before.plain) && (first.gap === "-" || before.plain === "vice"))
      return true;
  }
  if (first.capital && exchange.asks(ASKS_FOR_PLACE)) {
    const continues = (word?: Word) =>
      word?.capital === true &&
      isContent(word) &&
      !word.number &&
      !KINDS.has(word.form) &&
      !/^city$|ern$/.test(word.form) &&
      !exchange.question.forms.has(word.form);
    const opens = words[from - 2]?.sentence !== first.sentence && words.length > key.words.length + 1;
    if (
      (follows(after) && continues(after) && !last.plain.endsWith("'s")) ||
      (follows(first) && continues(before) && !opens)
    )
      return true;
  }
  const isBare = words.length <= key.words.length + 2 && !words.some(({ plain }) => AUXILIARIES.has(plain));
  if (before && follows(first) && DEGREES.has(before.plain) && isBare) return true;
  if (text.slice(first.start, last.end).includes("_") || UNSPACED.test(first.plain)) return false;

  const isSequence = exchange.asks(ASKS_FOR_ORDER) && key.words.length > 1;
  const joins = (word?: Word) => follows(word) || (isSequence && /^,? ?\n?(?:•\s*)?$/.test(word?.gap ?? "."));
  const extends_ = (word?: Word) =>
    word !== undefined &&
    !FUNCTION_WORDS.has(word.plain) &&
    !LABEL_FRAMES.has(word.form) &&
    !/ly$|^not$|n't$/.test(word.plain) &&
    !DEGREES.has(word.plain);
  const isExtended = (joins(first) && extends_(before)) || (joins(after) && extends_(after));
  // One word may describe any noun in a sentence: "a positive experience".
  if (isLabel && (key.words.length > 1 || isBare)) return isExtended;
  if (!follows(after) || !after || !extends_(after) || exchange.question.forms.has(after.form)) return false;
  if (!key.words.some(({ capital, number }) => capital || number)) return isBare;
  // A full name that goes on is someone else's: George Washington Carver.
  const isName =
    key.words.length > 1 &&
    after.capital &&
    !KINDS.has(after.form) &&
    !SUFFIXES.has(after.plain) &&
    !last.plain.endsWith("'s");
  return isName && after.form !== "city" && (isBare || exchange.asks(/^who\b/i));
}

/** "3 apples" is not the answer of "She had 3 apples and now has 5 apples". */
function isOtherAmount(runs: Run[], key: Passage, { said, reply, testCase }: Exchange): boolean {
  const [amount, unit] = key.words;
  if (amount?.number !== "cardinal" || key.words.length !== 2) return false;
  const isRival = ({ number, form }: Word, at: number) =>
    number && form !== amount.form && said.words[at + 1]?.form === unit?.form;
  const last = runs.at(-1)?.to ?? 0;
  if (
    !said.words.some((word, at) => at > last && isRival(word, at)) ||
    !/=|\b(?:so|now|therefore|total|left)\b/i.test(said.text)
  )
    return false;
  return readNumber(reply, testCase.input).every(({ value }) => value !== Number(amount.form));
}

const ASKS_FOR_SEVERAL =
  /\b(?:are|were|list|name|some|two|three|four|five|all|examples|ways|who|where)\b|\b(?:which|what) (?:\w+ )?\w+[^s\W]s\b(?<!\bis|was|does|has)/i;

/** The reply is nothing but a row of answers, of which the key is one: "positive, negative, neutral". */
function isOnlyListed(runs: Run[], key: Passage, accepted: Passage[], exchange: Exchange): boolean {
  const { said } = exchange;
  if (runs.length > 1 || said.text.length > 4000 || exchange.asks(ASKS_FOR_SEVERAL)) return false;
  const { start, end } = spanOf(said, runs[0] as Run);
  const marked = `${said.text.slice(0, start)}KEY${said.text.slice(end)}`.replace(
    /^[^\n]*:\s|^[^\n,]*?\b(?:is|are|be) /,
    "",
  );
  const items = marked
    .split(/,? and |[,;\n]/)
    .map(toPassage)
    .filter(({ words }) => words.length > 0);
  const isItem = ({ words }: Passage) =>
    words.length <= key.words.length + 1 &&
    words.every(({ plain, form }) => !FUNCTION_WORDS.has(plain) && !LABEL_FRAMES.has(form) && !PLAIN_TALK.test(plain));
  const others = items.filter((item) => !item.text.includes("KEY") && !isAmong(item, accepted));
  if (!items.every(isItem) || others.length === items.length || /\d/.test(marked.replace(/^\d+\. /gm, "")))
    return false;
  // "Lisbon, Portugal" is one place.
  return others.length >= (key.words[0]?.capital && !/ and \p{Lu}/u.test(marked) ? 2 : 1);
}

const PLAIN_TALK = /ly$|^(?:not|no|yes|sure|please|thanks|well|ok|okay)$/;
