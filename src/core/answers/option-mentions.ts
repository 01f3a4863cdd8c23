import { announcesAnswer, type Span, textBefore } from "./context.js";
import { withoutMarkup } from "./prose.js";

export interface Choices {
  options: readonly string[];
  labels: readonly string[];
}

/** A place where a reply names an option. */
export interface Mention extends Span {
  option: number;
  /** `label`: "(B)", "option B", "B. Rome". `bare`: "B", which may be anything. `text`: "Rome". */
  form: "label" | "bare" | "text";
  /** The option whose text is the same as this bare label, as when the options are 1, 2, 5 and 11. */
  orText?: number;
}

export function findOptionMentions(text: string, choices: Choices): Mention[] {
  const words = toWords(text);
  const spellings = spellingsOf(choices);
  const labelled = labelIndex(choices.labels);

  /** The longest option that is spelled out from this word on, so that "I and II" is not read as "I". */
  const spelledAt = (at: number, labelOf?: number): Spelled | undefined => {
    let found: Spelled | undefined;
    for (const { option, keys, written } of spellings) {
      if (!keys.every((key, index) => words[at + index]?.key === key)) continue;
      const next = at + keys.length;
      const end = words[next - 1]?.end ?? 0;
      // Options such as "Tt" and "tt" have the same words. The label beside them, or their exact letters, decide.
      const winsTie = labelOf === undefined ? text.slice(words[at]?.start, end) === written : option === labelOf;
      if (!found || next > found.next || (next === found.next && winsTie)) found = { option, next, end };
    }
    return found;
  };

  const mentions: Mention[] = [];
  for (let at = 0; at < words.length; at++) {
    const word = words[at] as Word;
    const spelled = spelledAt(at);
    const option = labelled.get(text.slice(word.start, word.end).toLowerCase());
    const label = option === undefined ? undefined : labelAt(text, word);
    if (label && option !== undefined) {
      const gap = text.slice(word.end, words[at + 1]?.start).slice(0, 12);
      const beside = /^[^\n]+$/.test(gap) ? spelledAt(at + 1, option) : undefined;
      const isLonger = spelled !== undefined && spelled.next > Math.max(at + 1, (beside?.next ?? 0) - 1);
      // Where a label and the text beside it disagree, the model has miscounted: the text is what it means.
      const isLabel = label.form === "label" ? !gap.includes(",") : label.form && isDeclaredLabel(text, word, gap);
      const overrules = beside && isLabel && endsLine(text, beside.end);
      if (beside && (beside.option === option || overrules) && (label.form === "label" || !isLonger)) {
        mentions.push({ option: beside.option, form: "label", start: label.start, end: beside.end });
        at = beside.next - 1;
        continue;
      }
      if (label.form && (!isLonger || (label.form === "label" && label.end > word.end))) {
        mentions.push({ ...label, form: label.form, option, orText: spelled?.option });
        continue;
      }
    }
    if (spelled && !isInFormula(text, word.start, spelled.end)) {
      mentions.push({ option: spelled.option, form: "text", start: word.start, end: spelled.end });
      at = spelled.next - 1;
    }
  }
  return mentions;
}

interface Spelled {
  option: number;
  /** The index of the word after it. */
  next: number;
  end: number;
}

/** The words of each option, with and without its article, and of a label that has several, such as "Q-2". */
function spellingsOf({ options, labels }: Choices): { option: number; keys: string[]; written: string }[] {
  return options.flatMap((option, index) => {
    const text = withoutMarkup(option);
    const label = labels[index] ?? "";
    const ways = new Set([text, text.replace(/^(?:an?|the) (?=\p{L}{2})(?!and |or |only)/iu, "")]);
    if (toWords(label).length > 1) ways.add(label);
    return [...ways].flatMap((way) => {
      const words = toWords(way);
      const written = way.slice(words[0]?.start, words.at(-1)?.end);
      return words.length > 0 ? [{ option: index, keys: words.map(({ key }) => key), written }] : [];
    });
  });
}

/** The B in "Answer: B. Rome" labels what follows. In "It is not B. Rome." it ends a sentence. */
function isDeclaredLabel(text: string, { start }: Span, gap: string): boolean {
  return /^(?:[.:]| [–—-]) /.test(gap) && announcesAnswer(textBefore(text, start, 40));
}

function endsLine(text: string, at: number): boolean {
  return /^[.)"]*(?:\n|$)/.test(text.slice(at, at + 4));
}

/** The 12 in "12/5" is not the option 12. */
function isInFormula(text: string, start: number, end: number): boolean {
  return (
    /\d[/^]\d$/.test(text.slice(Math.max(0, start - 2), start + 1)) || /^\d[/^√]\d/.test(text.slice(end - 1, end + 2))
  );
}

interface Word extends Span {
  key: string;
}

/** Words, numbers and the signs that change their meaning. Letter case, plurals and punctuation do not count. */
export function toWords(text: string): Word[] {
  const matches = text.matchAll(
    /(?:(?<![\p{L}\d)])-)?\d+(?:[.,]\d+| \d{3}(?!\d)){0,8}|[\u3040-\u9fff]|[\p{L}\p{M}]+|[+#<>≤≥/√⊃∨≡¬~∀∃→↔]/gu,
  );
  return Array.from(matches, ({ 0: word, index }) => ({
    key: word.toLowerCase().replace(/[, ](?=\d{3})|\.0{1,8}$|(?<=\p{L}{2}[^s])s$/gu, ""),
    start: index,
    end: index + word.length,
  }));
}

function labelIndex(labels: readonly string[]): Map<string, number> {
  // Models answer with a letter even when the options are numbered.
  const letters = labels.every((label) => /^\d+$/.test(label)) ? [..."abcdefghij"].slice(0, labels.length) : [];
  const names = labels.map((label) => label.toLowerCase().replace(/^[([]|[).:\]]$/g, ""));
  return new Map([...letters.entries(), ...names.entries()].map(([index, name]) => [name, index]));
}

const NAMED = /\b(?:option|choice|statement|letter|alternative)s? (?:number |#)?[(["']?$/i;
/** "A" is an article in "A virus" and "2" a count in "2 moles", but neither is before one of these. */
const ENDS_LABEL =
  /^(?:$|\n|[.,:;!?)\]"'|](?!\w)|\/[A-Z]\b| ?[–—(|✓✔✅✗✘❌]| - (?!\d)| (?:is|are|was|would|can|cannot|does|fails|seems|looks|fits|best|because|since|as|or|and|but|for|with|here|instead|which|correctly)\b)/;

/** How a word that is spelled like a label is used. It has no `form` where it is plainly something else. */
function labelAt(text: string, { start, end }: Span): Span & { form?: "label" | "bare" } {
  const before = textBefore(text, start, 40);
  const after = text.slice(end, end + 12);
  const closes = /^[)\]]/.test(after) ? 1 : 0;
  const named = NAMED.exec(before);
  if (named && (text[start] !== "a" || ENDS_LABEL.test(after))) {
    // The bracket in "(see option B)" closes the remark.
    const inRemark = /\([^)]+$/.test(before);
    return { start: start - named[0].length, end: inRemark ? end : end + closes, form: "label" };
  }
  if (closes && /(?:^|[\s:"])[([]{1,2}$/.test(before)) return { start: start - 1, end: end + 1, form: "label" };
  if (/(?:[\p{L}\d^_+×.-]|\w'|(?<!\b[A-Z])\/)$/u.test(before)) return { start, end };
  if (/(?<!answer ?)[=+×<>] $/i.test(before) && /\d/.test(text.charAt(start))) return { start, end };
  if (after[0] === ")" && !/\([^)\n]*$/.test(before)) return { start, end: end + 1, form: "label" };
  // "B. …" opens a line about option B, where "2. …" is more often the second step.
  if (/(?:^|\n)(?:[•|] )?$/.test(before) && /^\D(?:[.:] | \|)/.test(text.slice(start, end + 2))) {
    return { start, end: end + 1, form: "label" };
  }
  return { start, end, form: ENDS_LABEL.test(after) ? "bare" : undefined };
}
