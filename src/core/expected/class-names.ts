import {
  announcesAnswer,
  contextOf,
  FILLER,
  hasWords,
  IS,
  pattern,
  type Span,
  textBefore,
} from "../answers/context.js";
import { type Excerpt, excerptOf, onlyPlaceOf } from "../answers/marks.js";
import { type Prose, toProse, withoutEcho } from "../answers/prose.js";
import { isContainer, jsonIn, objectsIn } from "../loose-json.js";
import { plainTypography } from "../typography.js";
import { findMentions } from "./mentions.js";
import { whyNotAsserted } from "./stance.js";
import { isContent, type Passage, spanOf, toPassage } from "./words.js";

/** A closed set of classes, and which of them a reply names. */
export class ClassNames {
  private readonly byKey = new Map<string, string>();
  private passages?: [name: string, words: Passage][];

  /** Names that differ only in letter case or in what parts their words are one class, spelled as the first is. */
  constructor(names: Iterable<string>) {
    for (const name of names) if (name.trim() && !this.find(name)) this.byKey.set(keyOf(name), name.trim());
  }

  get size(): number {
    return this.byKey.size;
  }

  /** The class that a text is the name of. */
  find(text: string): string | undefined {
    return this.byKey.get(keyOf(text));
  }

  /** Each place where a reply puts a class forward as its answer. They may name one class, none or several. */
  mentionedIn(reply: string, question = ""): Named[] {
    const bare = this.find(reply) ?? this.find(unwrapped(reply));
    if (bare !== undefined) return [{ name: bare }];
    const json = jsonIn(reply.trim());
    const objects = isContainer(json) ? [json] : objectsIn(reply);
    // A later object corrects an earlier one.
    const stated = objects.map((object) => this.inJson(object, reply)).findLast((names) => names !== undefined);
    return stated ?? (isContainer(json) ? [] : this.inProse(withoutMiddle(withoutEcho(reply, question))));
  }

  /** Nothing, if no key is meant for a class and no value is one. Keys are not read: `{"spam": false}` names no class. */
  private inJson(json: object, reply: string): Named[] | undefined {
    let level = Object.entries(json);
    const values: string[] = [];
    for (let depth = 0; depth < 6; depth++) {
      const labels = level.filter(([key, value]) => CLASS_KEY.test(key.replace(/[\W_]/g, "")) && isLabel(value));
      const named = labels.flatMap(([key, value]) =>
        [value ?? []]
          .flat()
          .flatMap((each) =>
            this.inValue(String(each)).map(({ name }) => ({ name, at: placeInJson(reply, String(each), key) })),
          ),
      );
      if (labels.length > 0 && (named.length > 0 || !labels.every(([key]) => /^(type|result|output)$/i.test(key))))
        return named;
      for (const [, value] of level) if (typeof value === "string") values.push(value);
      level = level.flatMap(([key, value]) =>
        isContainer(value) && !ASIDE_KEY.test(key) ? Object.entries(value) : [],
      );
    }
    const named = values.flatMap((value) => {
      const name = this.find(value);
      return name === undefined ? [] : { name, at: placeInJson(reply, value) };
    });
    return named.length > 0 ? named : undefined;
  }

  private inValue(text: string): Named[] {
    const bare = this.find(text);
    return bare === undefined ? this.inProse(text) : [{ name: bare }];
  }

  /** Of the classes that are asserted, those that are put forward most plainly. */
  private inProse(reply: string): Named[] {
    const prose = toProse(plainTypography(reply.replaceAll("—", " - ")).replace(/`([^`\n]{1,200})`/g, '"$1"'));
    const mentions = this.mentionsIn(prose.text);
    // The words of one name, as in "unable to verify" and "not working", say nothing about the next.
    const letters = prose.text.split("");
    for (const { start, end } of mentions) letters.fill("x", start, end);
    const said = { ...prose, text: letters.join("") };
    const ranked = mentions
      .filter((mention) => !whyNotAsserted(said, mention, false))
      .map((mention) => ({ ...mention, rank: rankOf(said, prose.text.slice(mention.start, mention.end), mention) }));
    // In "Category: billing or refund", both are given.
    for (const order of [ranked, ranked.toReversed()]) {
      for (const [at, one] of order.entries()) {
        const other = order[at - 1];
        const between = other && said.text.slice(Math.min(one.end, other.end), Math.max(one.start, other.start));
        if (other && JOINS.test(between as string)) one.rank = Math.max(one.rank, other.rank);
      }
    }
    // Beside "Category: something else", a class in the explanation is not the answer.
    const least = OTHER_LABEL.test(said.text) ? Rank.marked : Rank.plain;
    const best = ranked.reduce((most, { rank }) => Math.max(most, rank), least);
    return ranked
      .filter(({ rank }) => rank === best)
      .map((one) => ({ name: one.name, at: excerptOf(prose.text, one) }));
  }

  /** In order, without those inside a longer name or a longer identifier. */
  private mentionsIn(text: string): Mention[] {
    this.passages ??= Array.from(this.byKey.values(), (name) => [name, toPassage(plainTypography(spaced(name)))]);
    const passage = toPassage(text);
    const initials = new Set(passage.words.flatMap(({ plain, form }) => [plain.slice(0, 3), form]));
    const found: Mention[] = [];
    for (const [name, key] of this.passages) {
      const [first] = key.words;
      if (!first || !(first.plain.length < 3 || initials.has(first.form) || initials.has(first.plain.slice(0, 3))))
        continue;
      for (const run of findMentions(key, passage)) {
        const span = spanOf(passage, run);
        const next = passage.words[run.to + 1];
        const isAdjective = EVERYDAY.test(name) && next?.gap === " " && isContent(next) && !NOUN.test(next.plain);
        // "Card, arrival" is two things.
        const isParted = passage.words.slice(run.from + 1, run.to + 1).some(({ gap }) => /[,;\n]/.test(gap));
        if (!isAdjective && (!isParted || name.includes(",")) && !isPartOfMore(text, span))
          found.push({ name, ...span });
      }
    }
    found.sort((a, b) => a.start - b.start || b.end - a.end);
    const kept: Mention[] = [];
    for (const mention of found) {
      const last = kept.at(-1);
      // "Refund" and "refunds" are both found in either word, and then the spelling decides.
      const spelled = this.find(text.slice(mention.start, mention.end));
      if (spelled !== undefined && spelled !== mention.name) continue;
      if (!last || mention.end > last.end || (mention.start === last.start && mention.end === last.end))
        kept.push(mention);
    }
    return kept;
  }
}

interface Named {
  name: string;
  at?: Excerpt;
}

/** Parsed JSON keeps no positions, so a value is found again by its key, or else by being the only one. */
function placeInJson(reply: string, value: string, key = ""): Excerpt | undefined {
  const ways = [`"${key}": "${value}"`, `"${key}":"${value}"`, `"${value}"`];
  const place = ways.map((way) => onlyPlaceOf(way, reply)).find(Boolean);
  return place && { ...place, start: place.end - 1 - value.length, end: place.end - 1 };
}

interface Mention extends Span {
  name: string;
}

/** An answer is near the start or the end, and each word of a reply is tried against every class. */
function withoutMiddle(reply: string): string {
  if (reply.length <= 8000) return reply;
  return `${reply.slice(0, 4000).replace(/[^.\n]{0,200}$/, "")}\n…\n${reply.slice(-4000).replace(/^[^.\n]{0,200}/, "")}`;
}

const spaced = (name: string) => name.replace(/(?<=\p{Ll}{2})(?=\p{Lu}\p{Ll})/gu, " ");

/** The signs of "C++", "A-" and "-1" stay. */
const keyOf = (text: string) =>
  text
    .normalize("NFKC")
    .trim()
    .toLowerCase()
    .replace(/(?<=[\p{L}\p{N}])[\s_-]+(?=[\p{L}\p{N}])/gu, " ");

const unwrapped = (reply: string) =>
  reply.length > 400 ? "" : plainTypography(reply).replace(/^[\s"'`*_[(]+|[\s"'`*_\]).!]+$/g, "");

const NOUNS = "label|class|classification|category|intent|sentiment|topic|emotion|prediction|verdict";
const NOUN = pattern(`^(?:${NOUNS})$`);
const CLASS_KEY = pattern(`^(?:predicted|final|primary|main)?(?:${NOUNS}|answer|type|result|output)(?:s|name)?$`);
const ASIDE_KEY = /alternat|other|candidate|option|score|probab|reason|second|reject/i;
const isLabel = (value: unknown) => ![value].flat().some(isContainer);

/** Names of classes that are also words of any sentence. */
const EVERYDAY = /^(?:other|none|general|unknown|no|yes|help)$/i;

/** "card_arrival_date" is not "card_arrival", and the 5 of "4 out of 5" is the scale. */
function isPartOfMore(text: string, { start, end }: Span): boolean {
  const before = textBefore(text, start, 12);
  const isScale = /^\d/.test(text.charAt(start)) && /(?:out of |\d ?\/ ?)$/.test(before);
  return isScale || /[\p{L}\d]_$/u.test(before) || /^_[\p{L}\d]/u.test(text.slice(end, end + 2));
}

/** How plainly a class is put forward. */
const Rank = { plain: 0, marked: 1, alone: 2, declared: 3, final: 4 };

function rankOf(said: Prose, written: string, span: Span): number {
  const { before, after, lead, opensLine, bold } = contextOf(said, span);
  // What stands in a list is an option under review, whatever the line above it says.
  const isItem = opensLine && /•/.test(before);
  if (!isItem && !SECOND_BEST.test(lead) && (DECLARES.test(lead) || announcesAnswer(lead)))
    return /\b(?:final|correct(?:ed)?|actual)\b/i.test(lead) ? Rank.final : Rank.declared;
  if (/^["']? (?:is|would be|seems) the (?:best|right|correct|closest|most)\b|^["']? fits best/i.test(after))
    return Rank.declared;
  if (!isItem && !hasWords(before) && /^["')\]]*(?:[.!]?$|:| -| \(|,? (?:because|since)\b)/.test(after))
    return Rank.alone;
  const isQuoted = /["'[]$/.test(before) && /^[.,?]?["'\]]/.test(after);
  return bold || isQuoted || written.includes("_") ? Rank.marked : Rank.plain;
}

const DECLARES = pattern(
  String.raw`(?:\b(?:${NOUNS})(?:(?: (?:for|of|here|that|in)\b.{0,120}?)? ${IS}| ?["']? ?[:=]| -|^)`,
  String.raw`|\b(?:classif|categori[sz]|label)\w*(?: .{0,120}?)? (?:as|under)|\b(?:falls?|belongs?) (?:under|into|in|to)(?: the (?:${NOUNS})(?: of)?)?`,
  String.raw`|\bI(?:'d| would| will|'ll)? (?:choose|pick|go with))${FILLER}`,
);
const SECOND_BEST = /\b(?:alternat\w+|another|second\w*|runner-up|possible|could also|might also)\b/i;
const OTHER_LABEL = pattern(
  String.raw`(?:^|\n)(?:\w+ )?(?:${NOUNS}): ?["']?(?!x+\b)[\p{L}\d_-]+(?: [\p{L}\d_-]+){0,2}["'.]*(?:\n|$)`,
);
const JOINS =
  /^[?"']* ?(?:[,/|&+]|\n|,? ?\(?(?:or|and|and\/or)(?: (?:maybe|perhaps|possibly|also))?|, (?:maybe|perhaps|possibly))? ?["']?$/i;
