import type { Benchmark } from "./benchmark.js";
import { readMultipleChoice } from "./multiple-choice.js";
import { BadRow, fieldOf, ID_FIELDS, type Question, type Row, textOf } from "./question.js";

type Reading = Pick<Benchmark, "subjectOf" | "contextOf" | "unrated">;

/** Throws a `BadRow`. */
export function readQuestion(row: Row, subject: string, benchmark: Reading): Question {
  const text = fieldOf(row, ["question", "prompt", "input"]);
  if (typeof text !== "string" || text.trim() === "") throw new BadRow('This row needs a "question", as text.');
  const answer = fieldOf(row, ANSWER_FIELDS);
  const id = textOf(row, ...ID_FIELDS);
  const context = benchmark.contextOf ? benchmark.contextOf(row) : textOf(row, "context");
  const choice = readMultipleChoice(text, fieldOf(row, ["choices", "options"]), answer);
  if (choice) return { id, subject, context, text: choice.text, options: choice.options, answer: choice.answer };
  if (benchmark.unrated) throw new BadRow('This row needs "choices".');
  return {
    id,
    subject,
    context,
    text,
    answer: Array.isArray(answer) ? answer.map(String) : textOf(row, ...ANSWER_FIELDS),
  };
}

export function subjectOfRow(row: Row, fileSubject: string, benchmark: Reading): string {
  return benchmark.subjectOf?.(row, fileSubject) ?? (textOf(row, "subject")?.trim() || fileSubject);
}

const ANSWER_FIELDS = ["answer", "expected_answer", "gold_answer", "expected"];
