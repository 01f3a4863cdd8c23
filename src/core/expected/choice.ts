import { textBefore } from "../answers/context.js";
import { ENGLISH } from "../answers/language-words.js";
import { languagesOf } from "../answers/languages.js";
import type { Choices } from "../answers/option-mentions.js";
import { findChoice } from "../answers/read-choice.js";
import { fold, plainTypography } from "../typography.js";
import { findCommitment } from "./commitment.js";
import { findMentions } from "./mentions.js";
import { type Exchange, type Reading, readingOf, toPassage } from "./words.js";

/** Reads a key that names one of the options that the question lists. Nothing, for any other key. */
export function readListedChoice(key: string, choices: Choices, { reply, testCase }: Exchange): Reading | undefined {
  const { options, labels } = choices;
  const plain = (text: string) => fold(plainTypography(text)).replace(/\.$/, "");
  const [, label = key, text] = /^(?:option )?[([]?(\w{1,2})(?:[.):\]]{1,2}(?: (.+))?)?$/is.exec(key) ?? [];
  const byLabel = labels.findIndex((each) => fold(each) === fold(label));
  const isLabel = byLabel >= 0 && (text === undefined || plain(text) === plain(options[byLabel] ?? ""));
  const byText = () => (options.includes(key) ? options.indexOf(key) : options.map(plain).indexOf(plain(key)));
  const right = isLabel ? byLabel : byText();
  if (right < 0) return undefined;
  const { option: chosen, at } = findChoice(reply, choices, testCase.input) ?? {};
  if (chosen === undefined) return { pass: false, as: AS, fault: "commits to no single option" };
  return { pass: options[chosen] === options[right], as: AS, read: `${labels[chosen]}) ${options[chosen]}`, at };
}

/** The capital letter that a key such as "B" or "(B)" is. */
export function letterOf(key: string): string | undefined {
  const [, bare, bracketed] =
    /^(?:([A-Z])[.)]?|\(([A-Za-z])\))$/.exec(key.replace(/^\\text(?:bf)?\{(.{1,3})\}$/, "$1")) ?? [];
  return bare ?? bracketed?.toUpperCase();
}

/** Reads a letter where the question lists no options. It may be a choice, or a name such as vitamin C. */
export function readLetter(letter: string, exchange: Exchange): Reading {
  const { said, reply } = exchange;
  const labels = [...new Set([..."ABCDEFGH", letter])];
  const runsOf = (label: string) => findMentions(toPassage(label), said);
  const rivals = labels.filter((label) => label !== letter).flatMap(runsOf);
  const { run, fault } = findCommitment(exchange, { runs: runsOf(letter), rivals, keys: [], isClosed: true });
  const found = findChoice(reply, { labels, options: labels.map(() => "") });
  const chosen = found && labels[found.option];
  // Only the choice reader knows another language's "not".
  const isEnglish = languagesOf(reply).every((language) => language === ENGLISH);
  const read = chosen ?? (isEnglish && run ? letter : undefined);
  const { at } = found ?? readingOf(said, read ? run : undefined);
  return { pass: read === letter, as: AS, read, at, fault: read ? undefined : fault };
}

const AS = "a choice";

/** The last run of options in a prompt, since examples come before the question: "A) Oslo B) Rome", "1. Oslo". */
export function listedOptions(prompt: string): Choices | undefined {
  const text = prompt.slice(-20_000);
  const asksToChoose = /\b(?:options?|choices?|choose|which of the|select)\b/i.test(text);
  const lists: RegExpExecArray[][] = [];
  for (const marker of text.matchAll(MARKER)) {
    const label = labelOf(marker);
    const shapeOf = (each: RegExpExecArray) => each[0].replace(/\w+/, "").trim();
    const list = lists.slice(-3).findLast((each) => {
      const last = each.at(-1) as RegExpExecArray;
      return successorOf(labelOf(last)) === label && shapeOf(last) === shapeOf(marker);
    });
    if (list) list.push(marker);
    else if (/^[Aa0]$/.test(label) || (asksToChoose && label === "1")) lists.push([marker]);
  }
  const list = lists.findLast((markers) => markers.length > 1 && !isInitials(markers, text));
  if (!list) return undefined;
  const options = list.map((marker, at) => {
    const option = text.slice(marker.index + marker[0].length, list[at + 1]?.index);
    return (at === list.length - 1 ? (option.split(/\n|\?\s| Answer\b/, 1)[0] ?? "") : option)
      .trim()
      .replace(/\n[-*•]$|,? or$|[,;?]$/, "")
      .trim();
  });
  return options.includes("") ? undefined : { options, labels: list.map(labelOf) };
}

const MARKER = /(?<!\S)(?:[([]([A-Za-z]|\d\d?)[)\]]|([A-Za-z]|\d\d?)[.):])[ \t]+/g;

const labelOf = (marker: RegExpExecArray) => marker[1] ?? marker[2] ?? "";

function successorOf(label: string): string {
  return /\d/.test(label) ? String(Number(label) + 1) : String.fromCharCode(label.charCodeAt(0) + 1);
}

/** "A. Smith and B. Jones" in the middle of a line lists no options. */
function isInitials(markers: RegExpExecArray[], text: string): boolean {
  const [first] = markers as [RegExpExecArray];
  return markers.length === 2 && first[0].includes(".") && /\w $/.test(textBefore(text, first.index, 2));
}
