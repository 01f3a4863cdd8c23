import type { Problem } from "../../core/problem.js";
import { LIMITS } from "../limits.js";
import { type Document, errorAt, spansIn, unreadable } from "./document.js";
import { jsonDocument, parseJson } from "./json.js";
import type { JsonNode } from "./json-positions.js";
import type { Part, Syntax } from "./syntaxes.js";

/** One JSON value on each line. A broken line is a problem, and the others are still read. */
export const syntax: Syntax = { partReader: (file) => (part) => readLines(file, part) };

function readLines(file: string, { text, linesBefore, rowsBefore }: Part): Document {
  const span = spansIn(file, text, linesBefore);
  const data: unknown[] = [];
  const children = new Map<number, JsonNode>();
  const problems: Problem[] = [];
  for (const { 0: line, index: start } of text.matchAll(/\S[^\r\n]*/g)) {
    const { data: value, flaw } = parseJson(line);
    if (flaw) {
      problems.push(errorAt(span(start + flaw.start, start + flaw.end), flaw.message));
    } else if (value !== null) {
      children.set(data.length, { start, end: start + line.length });
      data.push(value);
    }
    if (rowsBefore + data.length === 0 && flaw && /^[[{]\s*$/.test(line)) {
      const message = "A .jsonl file has one whole case on each line. For JSON on many lines, name the file .json.";
      return unreadable(file, [errorAt(span(start, start + 1), message)]);
    }
    if (problems.length >= LIMITS.problems || data.length > LIMITS.cases) break;
  }
  return { ...jsonDocument(file, text, data, { start: 0, end: 1, children }, span), problems };
}
