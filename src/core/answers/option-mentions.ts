import type { Span } from "./context.js";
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

export function findMentions(text: string, { options, labels }: Choices): Mention[] {
  const words = toWords(text);
  const optionWords = options.map((option) => toWords(withoutMarkup(option)).map((word) => word.key));
  const labelled = labelIndex(labels);

  /** The longest option that is spelled out from this word on, so that "I and II" is not read as "I". */
  const textAt = (at: number) => {
    let found: { option: number; next: number; end: number } | undefined;
    for (const [option, keys] of optionWords.entries()) {
      const skip = keys.length > 1 && ARTICLE.test(keys[0] ?? "") && keys[0] !== words[at]?.key ? 1 : 0;
      const next = at + keys.length - skip;
      if (next <= (found?.next ?? at)) continue;
      if (keys.every((key, index) => index < skip || words[at + index - skip]?.key === key)) {
        found = { option, next, end: words[next - 1]?.end ?? 0 };
      }
    }
    return found;
  };

  const mentions: Mention[] = [];
  for (let at = 0; at < words.length; at++) {
    const word = words[at] as Word;
    const spelled = textAt(at);
    const option = labelled.get(text.slice(word.start, word.end).toLowerCase());
    const label = option === undefined ? undefined : labelAt(text, word);
    if (label && option !== undefined) {
      const next = textAt(at + 1);
      const gap = text.slice(word.end, words[at + 1]?.start).slice(0, 12);
      const follows = next && /^[ ).:,\]–—"'($|=-]+$/.test(gap) ? next : undefined;
      // Where a label and the text beside it disagree, the model has miscounted: the text is what it means.
      const overrules = follows && label.form === "label" && /^[.)"]*(?:\n|$)/.test(text.substr(follows.end, 4));
      if (follows && (follows.option === option || (overrules && !gap.includes(",")))) {
        mentions.push({ option: follows.option, form: "label", start: label.start, end: follows.end });
        at = follows.next - 1;
        continue;
      }
      const isLonger = spelled && spelled.next > at + 1;
      if (label.form === "label" ? !isLonger || label.end > word.end : label.form && !isLonger) {
        mentions.push({ ...label, form: label.form ?? "bare", option, orText: spelled?.option });
        continue;
      }
    }
    if (spelled) {
      mentions.push({ option: spelled.option, form: "text", start: word.start, end: spelled.end });
      at = spelled.next - 1;
    }
  }
  return mentions;
}

const ARTICLE = /^(?:a|an|the)$/;

interface Word extends Span {
  key: string;
}

/** Words, numbers and the signs that change their meaning. Letter case, plurals and punctuation do not count. */
export function toWords(text: string): Word[] {
  const matches = text.matchAll(/(?:(?<![\p{L}\d)])-)?\d+(?:[.,]\d+){0,8}|[\p{L}\p{M}]+|[+<>≤≥/√⊃∨≡¬~∀∃→↔]/gu);
  return Array.from(matches, ({ 0: word, index }) => ({
    key: word.toLowerCase().replace(/,(?=\d{3})|\.0{1,8}$|(?<=\p{L}{2}[^s])s$/gu, ""),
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

const NAMED = /\b(?:option|choice|answer choice|letter|alternative)s? (?:number |#)?[(["']?$/i;
/** "A" is an article in "A virus" and "2" a count in "2 moles", but neither is before one of these. */
const ENDS_LABEL =
  /^(?:$|\n|[.,:;!?)\]"'|](?!\w)|\/[A-Z]\b| ?[–—(|✓✔✅✗✘❌]| - (?!\d)| (?:is|are|was|would|seems|looks|fits|best|because|since|as|or|and|but|for|with|here|instead|which|correctly)\b)/;

/** How a word that is spelled like a label is used. It has no `form` where it is plainly something else. */
function labelAt(text: string, { start, end }: Span): Span & { form?: "label" | "bare" } {
  const before = text.slice(Math.max(0, start - 40), start);
  const after = text.slice(end, end + 12);
  const closes = /^[)\]]/.test(after) ? 1 : 0;
  const named = NAMED.exec(before);
  if (named && (text[start] !== "a" || ENDS_LABEL.test(after))) {
    return {
      start: start - named[0].length,
      end: end + (/[([]$/.test(before) || !/\([^)]*$/.test(before) ? closes : 0),
      form: "label",
    };
  }
  if (closes && /(?:^|[\s:"])[([]{1,2}$/.test(before)) return { start: start - 1, end: end + 1, form: "label" };
  if (/[\p{L}\d^_/+×.'-]$/u.test(before)) return { start, end };
  if (after[0] === ")" && !/\([^)\n]*$/.test(before)) return { start, end: end + 1, form: "label" };
  // "B. …" opens a line about option B, where "2. …" is more often the second step.
  if (/(?:^|\n)(?:[•|] )?$/.test(before) && /^\D(?:[.:] | \|)/.test(text.slice(start, end + 2))) {
    return { start, end: end + 1, form: "label" };
  }
  return { start, end, form: ENDS_LABEL.test(after) ? "bare" : undefined };
}
