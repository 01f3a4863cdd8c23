import { ID_FIELDS } from "../benchmarks/question.js";
import { type Row, textOf } from "./json-lines.js";

/** Whose answer a row holds, to what, and how it was rated. */
export interface Identity {
  source: string;
  model: string;
  subject: string;
  template: string;
  rater: string | null;
}

export interface FileContext {
  /** The file's name without its ending. Older files give their subject nowhere else. */
  stem: string;
  /** The benchmark's. */
  subjects: string[];
}

/** Looks at a whole file, since a row alone cannot tell a router's run from a model's. */
export function identifier(rows: Row[], context: FileContext): (row: Row) => Identity {
  const models = [...new Set(rows.flatMap((row) => answererOf(row) ?? []))];
  const named = fromExportName(rows[0], models[0], context.stem) ?? fromName(context);
  const routed = rows.some((row) => "run_config" in row) || (models.length > 1 && !comparesModels(rows));
  const usual = routed || models.length !== 1 ? named.rest : (models[0] as string);
  const unnamed = scoring(rows);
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

/** Verdicts of right or wrong and graded scores do not mean the same, even where neither names a template. */
function scoring(rows: Row[]): string {
  return rows.some((row) => "score" in row || "overall_score" in row) ? "default" : "labels";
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

function fromName({ stem, subjects }: FileContext): Named {
  const padded = `_${stem}_`;
  const [subject] = subjects.filter((name) => padded.includes(`_${name}_`)).sort((a, b) => b.length - a.length);
  if (subject) return { subject, rest: padded.replace(`_${subject}_`, "_").slice(1, -1) || stem };
  return { subject: subjects.length === 1 ? (subjects[0] as string) : "unspecified", rest: stem };
}
