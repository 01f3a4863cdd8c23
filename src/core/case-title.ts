import type { Span } from "./answers/context.js";

/** What a person calls a case: its name, an id made of words, or else its question. Machines go by the id. */
export function titleOf({ name, question_id: id, question, attachments }: Titled): string {
  return name ?? (question?.trim() && isSerial(id) ? shortQuestion(question, attachments) : id);
}

export function shortQuestion(question: string, attachments: Titled["attachments"]): string {
  const found = findQuestion(question);
  // Cases that share a template may differ only in their material, so a short or guessed question does not stand alone.
  const isEnough = found?.isSure && (found.start < 40 || found.end - found.start >= 40);
  const short = isEnough ? gistOf(question.slice(found.start, found.end)) : endsOf(question, 26, 50);
  // Those with attachments often differ in nothing else.
  return attachments?.[0] ? `${attachments[0].name}: ${short}` : short;
}

interface Titled {
  question_id: string;
  question: string;
  name?: string;
  attachments?: { name: string }[];
}

/** What is asked stands just before the question mark, between the setting and the instructions. */
function gistOf(question: string): string {
  const asked = question.length > 100 ? /^.{40,}?\?(?=\s|$)/s.exec(question)?.[0] : undefined;
  return asked ? endsOf(asked, 22, 75) : endsOf(question, 70, 28);
}

function endsOf(text: string, head: number, tail: number): string {
  const words = (text.length > 2000 ? text.slice(0, 1000) + text.slice(-1000) : text).trim().replace(/\s+/g, " ");
  if (words.length <= 100) return words;
  const start = words.slice(0, head + 1).replace(/ \S{0,15}$|[\uD800-\uDBFF]$/, "");
  return `${start} … ${words.slice(-tail - 1).replace(/^\S{0,15} |^[\uDC00-\uDFFF]/, "")}`;
}

/** A hash or a number, with or without a prefix. A baseline keeps a name only as the id, so "Order 66" is no serial. */
const isSerial = (id: string) => /^[\da-f]{12}\b|-[\da-f]{12}\b|^\S*\d\S*(?: \([\da-f]+\))?$/.test(id);

/** The question in a prompt that also has a document, instructions or options. Nothing, where it cannot be told. */
export function findQuestion(prompt: string): (Span & { isSure?: true }) | undefined {
  const options = [...prompt.matchAll(/\n\s?\(?A[.)] .*\n\(?B[.)] |\s### Choices:/g)].at(-1)?.index;
  const end = prompt.slice(0, options).trimEnd().length;
  const label = [...prompt.slice(0, end).matchAll(/(?:^|\n)(?:#+ )?(?:question|query|q):\s*/gi)].at(-1);
  const last = prompt.lastIndexOf("\n\n", end - 1) + 1;
  if (label) {
    const start = label.index + label[0].length;
    const gap = prompt.slice(start, end).search(/\n\n|\n(?:answer|a|context):/i);
    if (start < end) return { start, end: gap > 0 && options === undefined ? start + gap : end, isSure: true };
  }
  // A case's context is put before its question.
  if (prompt.startsWith("Context:\n") && last > 0) return { start: last + 1, end, isSure: true };
  if (options !== undefined && end > 0) return { start: end > 600 ? last : 0, end, isSure: true };
  if (end <= 300) return undefined;
  if (last > 0 && end - last <= 600 && prompt[end - 1] === "?") return { start: last + 1, end };
  const first = /^.{1,600}\?(?=\n)/.exec(prompt);
  return first ? { start: 0, end: first[0].length } : undefined;
}
