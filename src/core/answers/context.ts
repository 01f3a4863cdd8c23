import type { Prose } from "./prose.js";

export interface Span {
  start: number;
  end: number;
}

/** The words around something that may be the answer. They are clipped, so a rule costs the same in any reply. */
export interface Context {
  /** From the start of the sentence. */
  before: string;
  /** To the end of the sentence. */
  after: string;
  /** `before`, or for something that opens its line, the line above: "The answer is:" or a heading. */
  lead: string;
  opensLine: boolean;
  bold: boolean;
}

const REACH = 240;
const SENTENCE_END = /(?<!\b(?:vs|Ans|e\.g|i\.e|approx|Inc|Corp|Co|No|U\.S|Mr|Dr))[.!?]["')]? (?![a-z])|\n/;

export function contextOf({ text, bold }: Prose, { start, end }: Span): Context {
  const earlier = textBefore(text, start, REACH);
  const sentences = earlier.split(SENTENCE_END);
  const before = sentences.at(-1) ?? "";
  const opensLine = /^[^\p{L}\d=≈]*$/u.test(earlier.slice(earlier.lastIndexOf("\n") + 1));
  const lead = opensLine ? (sentences.findLast(hasWords) ?? "") : before;
  const after = text.slice(end, end + REACH).split(SENTENCE_END, 1)[0] ?? "";
  return { before, after, lead: lead.trimEnd(), opensLine, bold: bold[start] === 1 || bold[end - 1] === 1 };
}

export function textBefore(text: string, at: number, length: number): string {
  return text.slice(Math.max(0, at - length), at);
}

/** A long text without its middle. */
export function endsOf(text: string, each: number, joint = "\n"): string {
  return text.length > 2 * each ? text.slice(0, each) + joint + text.slice(-each) : text;
}

export function sentencesOf(text: string): string[] {
  return text.split(SENTENCE_END).filter(hasWords);
}

export function hasWords(text: string): boolean {
  return /[\p{L}\d]/u.test(text);
}

/** An answer is near the start or the end, so the middle of a reply with thousands of candidates is passed over. */
export function firstAndLast<Item>(items: Item[]): Item[] {
  return items.length <= 1000 ? items : [...items.slice(0, 500), ...items.slice(-500)];
}

/** A pattern from its parts, which keeps a long one readable. It ignores letter case. */
export function pattern(...parts: string[]): RegExp {
  return new RegExp(parts.join(""), "iu");
}

export const IS = String.raw`(?:is|are|was|were|remains|becomes|(?:would|should|must|will|could|might|may|has to|seems to|appears to) (?:\w+ly |then |still )?be)`;

/** What may stand between "is" and the answer, to the end of the text. */
export const FILLER = String.raw`(?:[^\p{L}\d]{0,6}(?:\w{2,12}ly|therefore|thus|then|indeed|still|most|to be|that|the|an?|about|around|equal to|of course)\b){0,4}[^\p{L}\d]{0,8}$`;

const ANSWER = String.raw`(?<!\p{L})(?:answer(?:s(?= are))?|ans|finalanswer)`;
const NAMES_ANSWER = pattern(
  ANSWER,
  String.raw`(?:(?: (?:to|for|here|from|among|based|of|that|in)\b.{0,120}?|, \w+,| choice| option| letter)? ${IS})?`,
  FILLER,
);
const DISOWNS_ANSWER =
  /\b(?:incorrect|wrong|tempting|common|naive|intuitive|each|every|other|possible|previous|initial|earlier|original|first|your|student's|to|(?:not|n't) (?:the|an|\w+ the)) (?:\w+ )?answer(?!.*answer)/i;

/** "The answer is", "Final answer:", an "Answer" heading or JSON key; not "a tempting answer is". */
export function announcesAnswer(lead: string): boolean {
  return NAMES_ANSWER.test(lead) && !DISOWNS_ANSWER.test(lead.replace(/\bto (?:the|your|this)\b/gi, ""));
}

/** What would be the answer to another question, or what someone else might say. */
export const SUPPOSES =
  /\b(?:if(?! (?:I|we) (?:had to|must|have to|round)| forced| rounded)|unless|otherwise|suppose|had (?:the|it|we|you)|(?:might|may|could|would) (?:think|say|argue|assume|guess|expect)|(?:first|initially) (?:glance|thought)|(?:some|many|others)(?: \w+)? (?:think|say|argue|believe)|for (?:example|instance)|e\.g)\b/i;

export const CONCLUDES =
  /\b(?:therefore|thus|hence|consequently|in (?:conclusion|summary|short)|conclusion|overall|as a result)\b|(?:^|[,;:] |• |and )so\b|∴/i;

/** The reply takes back what it said. */
export const CORRECTS =
  /\b(?:wait|actually,|correction|on (?:second thought|reflection)|I (?:made an? (?:mistake|error)|was wrong|meant?|misread)|my (?:mistake|bad)|oops|scratch that|let me (?:re-?\w+|correct))/i;

/** The reply turns from its answer to testing it. */
export const CHECKS = /\b(?:check|verif(?:y|ication))(?::| (?:the|this|our) (?:answer|result|solution))|\bback into\b/i;

/** What stands between two guesses. */
export const OR_ELSE =
  /^,? \(?(?:or(?: (?:else|it|maybe|possibly|perhaps|even|is|could be|might be|Answer:))*|(?:or |but )?(?:maybe|possibly|perhaps)|(?:but|though|although) it (?:could|might|may) (?:also )?be) $|^\. (?:Or (?:maybe |perhaps )?|It (?:could|might|may) also be )$/;

/** "It is not 18", "I don't think it's 18", "18 is wrong". */
export function isDenied({ before, after }: Pick<Context, "before" | "after">): boolean {
  return DENIED_BEFORE.test(before.slice(-60)) || DENIED_AFTER.test(after);
}

const DENIED_BEFORE = pattern(
  String.raw`(?:(?:\b(?:not|never|cannot|neither|nor|anything but)|n't)(?: (?:be|is|equal|to|exactly|quite|actually|really|even|simply|have|get|make|earn|cost|come|the|answer))*:?`,
  String.raw`|(?:(?:\bnot|n't) (?:think|believe)|\bdoubt)(?: that)? (?:it's|it is|the \w+ is|there are)|≠|!=) ?["(]?$`,
);
const DENIED_AFTER =
  /^[")]?(?: ?\p{L}{1,12})?? (?:(?:is|would be|was) (?:\w+ly )?(?:wrong|incorrect|not (?:right|correct|it|the (?:\w+ )?answer))|(?:isn't|can't be|cannot be) (?:right|correct|the (?:\w+ )?answer))\b/u;

export const REFUSES = pattern(
  String.raw`\b(?:can ?not|can't|couldn't|unable to|not able to|impossible to|not possible to|no way to)`,
  String.raw` (?:\w+ly )?(?:be )?(?:\w+ly )?(?:determin|calculat|comput|answer|provid|giv|tell|say|choos|decid|perform|help)`,
  String.raw`|\bsorry,? but .{0,80}(?:\bnot|n't)\b|\bI (?:do not|don't) know|\b(?:not|n't have|n't) enough (?:information|data)|\binsufficient (?:information|data)`,
);
