import { ProblemsError, problemAt } from "../../core/problem.js";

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
