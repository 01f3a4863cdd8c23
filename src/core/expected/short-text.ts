import { hasWords, textBefore } from "../answers/context.js";
import { withoutMarkup } from "../answers/prose.js";
import { readNumber } from "../answers/read-number.js";
import { plainTypography } from "../typography.js";
import { alternativesTo } from "./alternatives.js";
import { findCommitment } from "./commitment.js";
import { type CalendarDate, compareDates, findDates, parseDate } from "./dates.js";
import { withoutRemarks } from "./key-kinds.js";
import { findMentions, isAmong } from "./mentions.js";
import { findNearMentions } from "./near-mentions.js";
import {
  ASKS_FOR_ORDER,
  ASKS_FOR_PLACE,
  ASKS_FOR_SEVERAL,
  AUXILIARIES,
  DEGREES,
  KINDS,
  LABEL_FRAMES,
  NAME_PREFIXES,
  OFFERS_LABELS,
  SUFFIXES,
} from "./vocabulary.js";
import {
  type Exchange,
  follows,
  isContent,
  type Passage,
  type Reading,
  type Run,
  readingOf,
  spanOf,
  textOf,
  toPassage,
  UNSPACED,
  type Word,
} from "./words.js";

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
  const isAll = whole[0]?.from === 0 && whole[0].to === said.words.length - 1;
  if (isAll && said.text !== exchange.question.text) return { pass: true, as, ...readingOf(said, whole[0]) };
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
  if (runs.length === 1 && isOnlyListed(runs[0] as Run, key, accepted, exchange))
    return { pass: false, as, fault: "lists several answers" };

  const isClosed = isLabel || offered.length > 0;
  const { run, fault } = findCommitment(exchange, { runs, rivals, keys: accepted, isClosed });
  return { pass: run !== undefined, as, ...readingOf(said, run), fault };
}

export function toKey(written: string): Passage {
  return toPassage(withoutMarkup(plainTypography(written)));
}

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
  // "It opened in 1971 and closed in 1972" answers "When did it open?" with the first.
  const isAsked = ({ start }: CalendarDate) => {
    const verb = /(\w{3,}?)e?d (?:in|on) $/.exec(textBefore(said.text, start, 30))?.[1];
    return verb !== undefined && [verb, `${verb}e`, `${verb}ed`].some((form) => exchange.question.forms.has(form));
  };
  const isOtherEvent = ({ start }: CalendarDate) =>
    /\b(?:\w+ed|beg[au]n|born|built) (?:in|on) $/.test(textBefore(said.text, start, 30));
  if (like("other").some(isAsked) && found.every((date) => isOtherEvent(date) && !isAsked(date))) return [];
  return found.map(({ start, end }) => ({
    from: said.words.findIndex((word) => word.end > start),
    to: said.words.findLastIndex((word) => word.start < end),
  }));
}

const holds = (outer: Run, inner: Run) => outer.from <= inner.from && inner.to <= outer.to;

/** Beside a key such as card_arrival, any other name with an underscore is another label, unless it names a field. */
function otherIdentifiers(said: Passage, accepted: Passage[]): Run[] {
  const runs: Run[] = [];
  for (const [at, { gap }] of said.words.entries()) {
    const last = runs.at(-1);
    if (gap !== "_" || at === 0) continue;
    if (last?.to === at - 1) last.to = at;
    else if (runs.push({ from: at - 1, to: at }) > 200) break;
  }
  const namesField = ({ to }: Run) => /^"?: ?["\w]/.test(said.text.slice(said.words[to]?.end, said.words[to + 1]?.end));
  return runs.filter((run) => !namesField(run) && !isAmong(toPassage(textOf(said, run)), accepted));
}

/** "3 apples" is not the answer of "She had 3 apples and now has 5 apples". */
function isOtherAmount(runs: Run[], key: Passage, { said, reply, testCase }: Exchange): boolean {
  const [amount, unit] = key.words;
  if (amount?.number !== "cardinal" || key.words.length !== 2) return false;
  const isRival = ({ number, form }: Word, at: number) =>
    number && form !== amount.form && said.words[at + 1]?.form === unit?.form;
  const last = runs.at(-1)?.to ?? 0;
  const goesOn = said.words.some((word, at) => at > last && isRival(word, at));
  if (!goesOn || !/=|\b(?:so|now|therefore|total|left)\b/i.test(said.text)) return false;
  return readNumber(reply, testCase.input).every(({ value }) => value !== Number(amount.form));
}

/** Whether the words around a mention make it another label or name: card_arrival_estimate, West Virginia. */
function isPartOfLonger(run: Run, key: Passage, isLabel: boolean, exchange: Exchange): boolean {
  const { words, text } = exchange.said;
  const [first, last] = [words[run.from] as Word, words[run.to] as Word];
  const [before, after] = [words[run.from - 1], words[run.to + 1]];
  if ((before && first.gap === "_") || after?.gap === "_") return true;
  // An identifier shows its own ends, and a script without spaces has had them checked.
  if (text.slice(first.start, last.end).includes("_") || UNSPACED.test(first.plain)) return false;

  const isBare = words.length <= key.words.length + 2 && !words.some(({ plain }) => AUXILIARIES.has(plain));
  if (hasAffix(run, exchange) || isLongerName(run, key, isBare, exchange)) return true;
  if (isBare && follows(first) && DEGREES.has(before?.plain ?? "")) return true;

  // One word may describe any noun in a sentence: "a positive experience".
  if (isLabel && (key.words.length > 1 || isBare)) {
    const isSequence = key.words.length > 1 && exchange.asks(ASKS_FOR_ORDER);
    const joins = (word?: Word) => follows(word) || (isSequence && /^,? ?\n?(?:•\s*)?$/.test(word?.gap ?? "."));
    return (joins(first) && addsMeaning(before)) || (joins(after) && addsMeaning(after));
  }
  const isPlain = !key.words.some(({ capital, number }) => capital || number);
  return isBare && isPlain && follows(after) && addsMeaning(after) && !exchange.question.forms.has(after?.form ?? "");
}

/** The reply is nothing but a row of answers, of which the key is one: "positive, negative, neutral". */
function isOnlyListed(run: Run, key: Passage, accepted: Passage[], exchange: Exchange): boolean {
  const { text } = exchange.said;
  if (text.length > 4000 || exchange.asks(ASKS_FOR_SEVERAL)) return false;
  const { start, end } = spanOf(exchange.said, run);
  const row = `${text.slice(0, start)}KEY${text.slice(end)}`.replace(/^[^\n]*:\s|^[^\n,]*?\b(?:is|are|be) /, "");
  if (!row.includes("KEY") || /\d/.test(row.replace(/^\d+\. /gm, ""))) return false;
  const items = row
    .split(/,? and |[,;\n]/)
    .map(toPassage)
    .filter(({ words }) => words.length > 0);
  const isItem = ({ words }: Passage) =>
    words.length <= key.words.length + 1 && words.every((word) => addsMeaning(word) && !SMALL_TALK.test(word.plain));
  const others = items.filter((item) => !item.text.includes("KEY") && !isAmong(item, accepted));
  // "Lisbon, Portugal" is one place.
  const mayBeOne = key.words[0]?.capital && !/ and \p{Lu}/u.test(row);
  return items.every(isItem) && others.length >= (mayBeOne ? 2 : 1);
}

const SMALL_TALK = /^(?:no|yes|sure|please|thanks|well|ok|okay)$/;

function addsMeaning(word?: Word): boolean {
  if (!word || !isContent(word) || !hasWords(word.plain)) return false;
  return !LABEL_FRAMES.has(word.form) && !DEGREES.has(word.plain) && word.form !== "not" && !word.plain.endsWith("ly");
}

/** Gluten-free, half-brother, vice president. */
function hasAffix({ from, to }: Run, { said: { words }, question }: Exchange): boolean {
  const [before, first, after] = [words[from - 1], words[from] as Word, words[to + 1]];
  if (after?.gap === "-" && /^(?:free|less|like)$/.test(after.plain)) return true;
  if (!before || !follows(first) || question.forms.has(before.form)) return false;
  return before.plain === "vice" || (first.gap === "-" && /^(?:ex|half|step|pseudo|great)$/.test(before.plain));
}

function isLongerName({ from, to }: Run, key: Passage, isBare: boolean, exchange: Exchange): boolean {
  const { words } = exchange.said;
  const [first, last] = [words[from] as Word, words[to] as Word];
  // Southern Italy is still Italy, and New York City is New York.
  const isName = (word?: Word): word is Word =>
    word?.capital === true &&
    isContent(word) &&
    !(KINDS.has(word.form) || SUFFIXES.has(word.plain) || /^city$|ern$/.test(word.form)) &&
    !exchange.question.forms.has(word.form);
  const before = follows(first) ? words[from - 1] : undefined;
  const goesOn = follows(words[to + 1]) && isName(words[to + 1]) && !last.plain.endsWith("'s");
  if (!first.capital) return false;
  if (isName(before) && NAME_PREFIXES.has(before.plain)) return true;
  if (exchange.asks(ASKS_FOR_PLACE)) {
    const opensSentence = words[from - 2]?.sentence !== first.sentence && words.length > key.words.length + 1;
    return goesOn || (isName(before) && !opensSentence);
  }
  // A full name that goes on is someone else's: George Washington Carver.
  return goesOn && key.words.length > 1 && to - from + 1 === key.words.length && (isBare || exchange.asks(/^who\b/i));
}
