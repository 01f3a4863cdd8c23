import { textBefore } from "../answers/context.js";
import { findMentions } from "./mentions.js";
import { FUNCTION_WORDS, OFFERS_LABELS } from "./vocabulary.js";
import { type Passage, spanOf, toPassage } from "./words.js";

/** The other answers that a prompt offers beside the key: in "Oslo or Bergen?", or in a list of labels. */
export function alternativesTo(key: Passage, prompt: Passage): Passage[] {
  const items = findMentions(key, prompt)
    .slice(0, 8)
    .flatMap((run) => {
      const { start, end } = spanOf(prompt, run);
      const before = textBefore(prompt.text, start, REACH);
      const after = prompt.text.slice(end, end + REACH);
      return BULLET.test(before) ? inLines(before, after) : inSentence(before, after, key);
    });
  const formsOf = ({ words }: Passage) => words.map(({ form }) => form).join(" ");
  return [...new Set(items)].map(toPassage).filter((item) => item.words.length > 0 && formsOf(item) !== formsOf(key));
}

/** Enough for a few hundred labels. */
const REACH = 6000;
const MARKER = String.raw`[ \t]{0,8}(?:[-*•]|\d{1,3}[.)]) ["'\`*]{0,2}`;
const BULLET = new RegExp(`\\n${MARKER}$`);
const ITEM_LINE = new RegExp(String.raw`^${MARKER}([^:(\n]{1,80}?)["'\`*]{0,2}(?:$|:| \(| - )`);

function inLines(before: string, after: string): string[] {
  if (!OFFERS_LABELS.test(before)) return [];
  const itemsIn = (lines: string[]) => {
    const items = lines.map((line) => ITEM_LINE.exec(line)?.[1]);
    return items.slice(0, items.includes(undefined) ? items.indexOf(undefined) : undefined) as string[];
  };
  return [...itemsIn(before.split("\n").reverse().slice(1)), ...itemsIn(after.split("\n").slice(1))];
}

const SEPARATOR = /(?:, ?)?(?<![\p{L}_])(?:or|ou|oder) |, (?:and )?|[,/|、]|还是|或者?|または/iu;

function inSentence(before: string, after: string, key: Passage): string[] {
  const lead = before.split(/[.?!:;] |[\n([{。]/).at(-1) ?? "";
  const rest = after.split(/[.?!:;](?:\s|$)|[\n)\]}。]/, 1)[0] ?? "";
  const isChoice = /\b(?:or|ou|oder)\b|[/|]|还是|或|または/i.test(lead + rest);
  if (!isChoice && !OFFERS_LABELS.test(before.slice(-lead.length - 80))) return [];
  const [left, right] = [lead.split(SEPARATOR), rest.split(SEPARATOR)];
  // The key must be an item in itself, or end or open the sentence's first or last one.
  const isItem = (beside = "") => toPassage(beside).words.every(({ plain }) => FUNCTION_WORDS.has(plain));
  const earlier = isItem(left.pop()) ? left : [];
  const later = isItem(right.shift()) ? right : [];
  return [
    ...earlier.map((item, at) => (at === 0 ? edgeOf(item, key, "end") : item)),
    ...later.map((item, at) => (at === later.length - 1 ? edgeOf(item, key, "start") : item)),
  ].filter((item) => !isItem(item) && !/^\W*(?:which|what|who|is|are)\b/i.test(item));
}

/** The first and last items run into the sentence around the list: "Is it Oslo", "Bergen that is larger". */
function edgeOf(item: string, key: Passage, side: "start" | "end"): string {
  // In "Which is nearer the Sun, Mercury or Venus?" the first comma only ends the question.
  if (side === "end" && /^\W*(?:which|what|who)\b/i.test(item) && item.split(" ").length > 2 && !/ of \S+$/.test(item))
    return "";
  const { words } = toPassage(item);
  const inward = side === "start" ? words : words.toReversed();
  const isName = key.words[0]?.capital && inward[0]?.capital;
  const stop = inward.findIndex(
    ({ plain, capital }, at) => at > 0 && (FUNCTION_WORDS.has(plain) || (isName && !capital)),
  );
  const kept = inward.slice(0, stop < 0 ? undefined : stop);
  const isRunOn =
    side === "end" && !isName && !kept.some(({ gap }) => gap === "_") && /^(?:is|was|are|were)\b/i.test(item);
  const edges = isRunOn ? kept.slice(0, key.words.length) : kept;
  return item.slice(Math.min(...edges.map(({ start }) => start)), Math.max(0, ...edges.map(({ end }) => end)));
}
