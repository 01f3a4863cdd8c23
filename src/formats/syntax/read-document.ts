import { ProblemsError, problemAt } from "../../core/problem.js";
import { type Document, lineStarts } from "./document.js";
import type { PartReader, TextSyntax } from "./syntaxes.js";

/** The whole of a file. Throws a `ProblemsError` for a fence with other text around it. */
export async function readDocument(file: string, saved: string, syntax: TextSyntax): Promise<Document> {
  const text = withoutFence(file, saved.replace(/\r(?!\n)/g, "\n"));
  if ("read" in syntax) return syntax.read(file, text);
  return syntax.partReader(file)({ text, linesBefore: 0, rowsBefore: 0, isLast: true });
}

/**
 * The first rows of a large file, with the way to the `next`. Only the file's bytes are held, which take a tenth of
 * the memory of its cases, and which no later edit of the file can reach.
 */
export function readPart(bytes: Buffer, read: PartReader, from = { offset: 0, lines: 0, rows: 0 }): Document {
  for (let size = PART_BYTES; ; size *= 8) {
    const end = endOfLine(bytes, from.offset + size);
    const text = bytes.toString("utf8", from.offset, end);
    const isLast = end === bytes.length;
    const { rest = "", ...part } = read({ text, linesBefore: from.lines, rowsBefore: from.rows, isLast });
    if (!Array.isArray(part.data)) return part;
    // A closure made here would keep this part's text alive for as long as it can be read again.
    const again = readPart.bind(undefined, bytes, read, from);
    if (isLast) return { ...part, again };
    if (rest.length === text.length) continue;
    const lines = from.lines + lineStarts(text).length - lineStarts(rest).length;
    const after = { offset: end - Buffer.byteLength(rest), lines, rows: from.rows + part.data.length };
    return { ...part, again, next: readPart.bind(undefined, bytes, read, after) };
  }
}

function endOfLine(bytes: Buffer, from: number): number {
  for (let at = from; at < bytes.length; at++) {
    if (bytes[at] === LF || (bytes[at] === CR && bytes[at + 1] !== LF)) return at + 1;
  }
  return bytes.length;
}

const [LF, CR] = [10, 13];

/** Small enough that a part's rows are garbage before the collector takes them for long-lived. */
const PART_BYTES = 64 * 1024;

/**
 * What was pasted from a chat or a README, with the lines of its fence left empty so that positions stay true. Throws a
 * `ProblemsError` where there are words outside the fence, which could as well be a title or more cases.
 */
export function withoutFence(file: string, text: string): string {
  const [opening, before = "", fence = ""] = OPENING.exec(text.slice(0, 2000)) ?? [];
  if (opening === undefined) return text;
  const inner = text.slice(opening.length);
  const closing = [...inner.matchAll(new RegExp(`^${fence}+[ \\t]*$`, "gm"))].at(-1);
  const after = closing ? inner.slice(closing.index + closing[0].length) : "";
  if (`${before}${after}`.trim() === "") return before + inner.slice(0, closing?.index);
  const message = `This is a Markdown code block with text around it. Keep only what is between the ${fence} lines.`;
  throw new ProblemsError([problemAt(file, message, before.split("\n").length)]);
}

/** After a quote or a bracket, a fence is more likely part of a prompt. */
const OPENING = /^((?:[^"[{\n]*\n){0,8}?)(`{3,}|~{3,})[\w ]*(?=\r?\n)/;
