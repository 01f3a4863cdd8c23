import { statSync } from "node:fs";
import { basename } from "node:path";
import { UsageError } from "../../core/errors.js";
import { hashOf } from "../../core/hash.js";
import { readNumber } from "../../core/judge/read-score.js";
import { isRecord } from "../../core/loose-json.js";
import { ProblemsError, problemAt } from "../../core/problem.js";
import type { Result, ResultError } from "../../core/result.js";
import { FORMAT_VERSION, type Run } from "../../core/run.js";
import { reaches } from "../../core/scorer.js";
import { DEFAULT_THRESHOLD } from "../../core/scorers/rating.js";
import { Tally } from "../../core/summary.js";
import { shouldYield, yieldToEventLoop } from "../../core/time-slice.js";
import { fieldOf, ID_FIELDS, inLowerCase, type Row, textOf } from "../benchmarks/question.js";
import { textLines } from "../syntax/decode-text.js";
import { parseJson } from "../syntax/json.js";
import { PULZE_DIMENSIONS } from "../templates/built-in-templates.js";

export interface ForeignFile {
  path: string;
  /** The id of its run, or the start of the ids of its several. */
  id: string;
  benchmark: string;
  /** The benchmark's. */
  subjects: string[];
}

/** Another tool's result file, as one run for each entrant in it. Throws a `ProblemsError`, and never writes. */
export async function readForeignFile(file: ForeignFile): Promise<Run[]> {
  const lines: [Row, number][] = [];
  for (const [text, line] of textLines(file.path)) {
    if (shouldYield()) await yieldToEventLoop();
    lines.push([atLine(file.path, line, () => parseRow(text)), line]);
  }
  const rows = lines.map(([row]) => row);
  if (rows.length > 0 && !rows.some(hasScore)) {
    throw new ProblemsError([problemAt(file.path, 'No row has a "score", an "overall_score" or a "label".')]);
  }
  const originOf = originsIn(rows, file);
  // Pulze's templates grade out of 10 or out of 1, and a row does not say which. A whole file shows it.
  const grades = rows.some((row) => gradesOf(row).some(([, grade]) => grade > 1)) ? 10 : 1;
  const common = { benchmark: file.benchmark, grades, saved: statSync(file.path).mtime.toISOString() };

  const runs = new Map<string, Origin & { results: Result[]; ids: Set<string>; tally: Tally }>();
  for (const [row, line] of lines) {
    if (shouldYield()) await yieldToEventLoop();
    const origin = originOf(row);
    const key = JSON.stringify([origin.source, origin.model, origin.template, origin.rater]);
    const run = runs.get(key) ?? { ...origin, results: [] as Result[], ids: new Set<string>(), tally: new Tally() };
    runs.set(key, run);
    const result = atLine(file.path, line, () => toResult(row, { ...common, ...origin, index: run.results.length }));
    // Published ids repeat, and every row counts towards the published average.
    if (run.ids.has(result.question_id)) result.question_id += `-line-${line}`;
    run.ids.add(result.question_id);
    run.results.push(result);
    run.tally.add(result);
  }
  return [...runs.values()].map(({ source, model, template, rater, results, tally }, at): Run => {
    const id = at === 0 ? file.id : `${file.id}#${at + 1}`;
    const times = results.map(({ timestamp }) => timestamp);
    const started_at = times.sort().at(-1) as string;
    const suite = { kind: "benchmark", name: file.benchmark } as const;
    const whole = { scope: { kind: "full" }, state: "complete", planned: results.length, repeat: 1 } as const;
    const named = { format_version: FORMAT_VERSION, id, key: id, suite, source, model, template, rater };
    return { ...named, ...whole, settings: {}, started_at, summary: tally.snapshot(), results };
  });
}

/** Gives what is wrong with a row its place. */
function atLine<Value>(path: string, line: number, read: () => Value): Value {
  try {
    return read();
  } catch (thrown) {
    throw thrown instanceof UsageError ? new ProblemsError([problemAt(path, thrown.message, line)]) : thrown;
  }
}

/** Whose answer a row holds, to what, and how it was rated. */
interface Origin {
  source: string;
  model: string;
  subject: string;
  template: string;
  rater: string | null;
}

/** Looks at a whole file, since a row alone cannot tell a router's run from a model's. */
function originsIn(rows: Row[], { path, subjects }: ForeignFile): (row: Row) => Origin {
  // Older files give their subject nowhere but in their name.
  const stem = basename(path, ".jsonl");
  const models = [...new Set(rows.flatMap((row) => answererOf(row) ?? []))];
  const named = fromExportName(rows[0], models[0], stem) ?? fromName(stem, subjects);
  const routed = rows.some((row) => "run_config" in row) || (models.length > 1 && !comparesModels(rows));
  const usual = routed || models.length !== 1 ? named.rest : (models[0] as string);
  // Verdicts of right or wrong and graded scores do not mean the same, even where neither names a template.
  const unnamed = rows.some((row) => "score" in row || "overall_score" in row) ? "default" : "labels";
  return (row) => {
    const mode = textOf(row, "eval_mode");
    const model = textOf(row, "model", "model_name") ?? (routed ? undefined : answererOf(row)) ?? usual;
    return {
      source: mode ? "FinanceBench" : "Pulze Evals",
      model: mode ? `${model} (${mode})` : model,
      subject: textOf(row, "subject") ?? named.subject,
      template: textOf(row, "template", "template_used") ?? named.template ?? textOf(row, "template_id") ?? unnamed,
      rater: textOf(row, "rater_model") ?? null,
    };
  };
}

function answererOf(row: Row): string | undefined {
  const model = textOf(row, "answering_model");
  return model && !/^unknown( model)?$/i.test(model) ? model : undefined;
}

/** A router answers each question once. A file that has several models' answers to every question is no router's. */
function comparesModels(rows: Row[]): boolean {
  return new Set(rows.map((row) => textOf(row, "question", ...ID_FIELDS))).size <= rows.length / 2;
}

interface Named {
  subject: string;
  /** What else the name says, which is the same in a router's files for other subjects. */
  rest: string;
  template?: string;
}

/** Pulze's platform exports `<template>_<model>_<subject>`, with the model's punctuation taken out. */
function fromExportName(row: Row | undefined, model: string | undefined, stem: string): Named | undefined {
  if (!row?.evaluation_run_id || !model) return undefined;
  const [template, subject] = stem.split(`_${model.replace(/-/g, "_").replace(/\W/g, "")}_`);
  return template && subject ? { template, subject, rest: stem.slice(0, -subject.length - 1) } : undefined;
}

function fromName(stem: string, subjects: string[]): Named {
  const padded = `_${stem}_`;
  const [subject] = subjects.filter((name) => padded.includes(`_${name}_`)).sort((a, b) => b.length - a.length);
  if (subject) return { subject, rest: padded.replace(`_${subject}_`, "_").slice(1, -1) || stem };
  return { subject: subjects.length === 1 ? (subjects[0] as string) : "unspecified", rest: stem };
}

interface RowContext extends Origin {
  benchmark: string;
  index: number;
  /** The best grade of a dimension. */
  grades: number;
  /** When the file was saved, for rows with no time of their own. */
  saved: string;
}

/** Another tool's row as one of ours. Its score is kept as it is. Throws a `UsageError`. */
function toResult(row: Row, context: RowContext): Result {
  const { benchmark, subject, model, template, rater, index } = context;
  const question = textOf(row, "question") ?? "";
  const expected = textOf(row, "expected_answer", "gold_answer") ?? null;
  const { error, score, passed, reason, dimensions } = scoreOf(row, context.grades);
  const time = Date.parse(textOf(row, "timestamp", "created_at") ?? "");
  const answerer = textOf(row, "answering_model");
  return {
    question_id: textOf(row, ...ID_FIELDS) ?? `row-${index + 1}`,
    question,
    model_answer: textOf(row, "model_answer", "model_response") ?? "",
    expected_answer: expected,
    score,
    status: error ? "error" : passed ? "passed" : "failed",
    scores: { rating: { value: score, passed, reason, dimensions } },
    error,
    benchmark,
    subject,
    model,
    template,
    rater_model: rater,
    timestamp: Number.isNaN(time) ? context.saved : new Date(time).toISOString(),
    index,
    repeat: 0,
    request_hash: "",
    case_hash: hashOf([question, expected]),
    prompt_hash: hashOf(question),
    answered_by: answerer === model ? undefined : answerer,
    tokens: null,
    cost_usd: null,
    latency_ms: null,
  };
}

const hasScore = (row: Row) => fieldOf(row, "score", "overall_score", "label") !== undefined;

function scoreOf(row: Row, best: number) {
  const failed = (error: ResultError) => ({ error, score: 0, passed: false, reason: undefined, dimensions: undefined });
  if (row.error) return failed({ kind: "server", message: textOf(row, "error") as string });
  if (!hasScore(row)) return failed({ kind: "scorer", message: "This row has no score." });

  const label = textOf(row, "label");
  const labelled = LABELS.find(([pattern]) => pattern.test(label?.trim() ?? ""))?.[1];
  const given = fieldOf(row, "score", "overall_score");
  const score = given === undefined ? labelled : readNumber(given);
  if (score === undefined || score < 0 || score > 1) {
    const wanted = 'a score from 0 to 1, or the label "Correct Answer", "Incorrect Answer" or "Refusal"';
    throw new UsageError(`Expected ${wanted}, not ${JSON.stringify(given ?? label)}.`);
  }
  const grades = gradesOf(row).map(([name, grade]) => [name, grade / best] as const);
  const dimensions = grades.length > 0 ? Object.fromEntries(grades) : undefined;
  // Where the score is a mean of grades, Pulze labels a well-written wrong answer correct.
  const wrong = given !== undefined && !reaches(dimensions?.correctness ?? 1, DEFAULT_THRESHOLD);
  const passed = !wrong && reaches(labelled ?? score, DEFAULT_THRESHOLD);
  const said = [wrong && "Its correctness is too low to pass.", label && `Labelled "${label}".`];
  const reason = [...said, textOf(row, "reasoning")].filter(Boolean).join(" ") || undefined;
  return { error: undefined, score, passed, reason, dimensions };
}

const LABELS: [pattern: RegExp, score: number][] = [
  [/^correct( answer)?$/i, 1],
  [/^(incorrect|refusal)( answer)?$/i, 0],
];

function gradesOf(row: Row): [string, number][] {
  return Object.keys(PULZE_DIMENSIONS).flatMap((name): [string, number][] => {
    const grade = readNumber(row[name]);
    return grade === undefined ? [] : [[name, grade]];
  });
}

/** A line's JSON object, with its keys in lower case. */
function parseRow(text: string): Row {
  let row: unknown;
  try {
    row = JSON.parse(text.trim());
  } catch {
    const { data, flaw } = parseJson(text);
    if (flaw) throw new UsageError(`Each line must be one whole JSON object. ${flaw.message}`);
    row = data;
  }
  if (!isRecord(row)) throw new UsageError("Each line must be one JSON object, with no list around them.");
  const fields = inLowerCase(row);
  // Our rows have all of Pulze's fields, but without the header nothing says whether the run was whole.
  if ("request_hash" in fields)
    throw new UsageError("These are EvalLens's own rows, and their .run.json file is missing.");
  return fields;
}
