import { type List, lazyMap } from "../../core/lazy-list.js";
import { asText } from "../../core/loose-json.js";
import type { Check } from "../../core/scorer.js";
import { buildCheck } from "../../core/scorers/criteria.js";
import type { Case } from "../../core/suite.js";
import { caseEntries, type Entry, entryOf } from "../case-entries.js";
import { isClassName } from "../columns/column-names.js";
import { DataSet } from "../columns/data-set.js";
import { findCases } from "../columns/find-cases.js";
import { finalAnswer } from "../columns/read-answer.js";
import { buildCase } from "../native/build-case.js";
import type { CaseContext } from "../native/build-checks.js";
import { type Draft, readDraft } from "../native/read-draft.js";
import { readTexts } from "../native/read-texts.js";
import type { Context } from "../native/read-value.js";
import { attempt, type Fault } from "../reading.js";
import type { Template } from "../templates/template.js";
import type { Benchmark, Row } from "./benchmark.js";
import { ID_FIELDS, type Question } from "./question.js";
import type { Manifest } from "./read-manifest.js";

/** A row of a benchmark, read as a test file's row is. */
export interface ReadQuestion extends Question {
  /** No key or criterion scores it, so it needs a template and a rater. */
  isOpen: boolean;
  /** Reports what is wrong with the row. */
  toCase(id: string, asking?: Asking): Case;
}

export interface Asking {
  template?: Template;
  /** The template's rating, which scores the open questions. */
  rating?: Check;
  /** Record that rating beside the key of the others too. */
  rateAll?: boolean;
}

/** The questions of a file or a list, made again on each pass. `subject` is for the rows that name none. */
export async function readQuestions(
  list: Entry,
  subject: string,
  benchmark: Benchmark,
  { defaults, texts, variant, options }: Manifest,
  context: Context,
): Promise<{ questions: List<ReadQuestion>; dataSet: DataSet }> {
  const { reading } = context;
  const faults: Fault[] = [];
  const linked = async (path: string) => entryOf(await reading.firstPart(path));
  const entries = await caseEntries(list, linked, faults, reading, findCases);
  for (const fault of faults) reading.report(fault);
  const dataSet = new DataSet(entries, options);

  const questions = lazyMap(entries, ({ data, place }): ReadQuestion => {
    const draft = readDraft(data, place, dataSet, context);
    const { fields } = draft;
    const row = inLowerCase(draft.written);
    const { contextOf } = benchmark;
    if (contextOf) fields.context = attempt(place, draft.faults, () => contextOf(row));
    const own = readTexts(draft, draft.faults, reading, true);
    const isChecked =
      draft.criteria.size + defaults.criteria.size > 0 || (draft.choices ?? defaults.choices) !== undefined;
    const question: Question = {
      id: firstText(row, ID_FIELDS),
      subject: benchmark.subjectOf?.(row, subject) ?? (firstText(row, ["subject"])?.trim() || subject),
      text: own.prompt?.text ?? asText(data),
      context: fields.context || undefined,
      options: draft.choices?.options,
      answer: Array.isArray(fields.expected) ? fields.expected.map(asText) : asText(fields.expected) || undefined,
    };
    const isOpen = !isChecked && !benchmark.unrated && (benchmark.published.length > 0 || !hasKey(draft));
    const toCase: ReadQuestion["toCase"] = (id, { template, rating, rateAll } = {}) => {
      const rated = isOpen
        ? {
            checks: [...(rating ? [rating] : []), ...(benchmark.extraChecks?.(question) ?? [])],
            expected: question.answer,
          }
        : undefined;
      const building: CaseContext = { reading, dataSet, makeCheck: buildCheck, rated };
      const built = buildCase(id, draft, defaults, { own, defaults: texts, variant, template }, building);
      if (!isOpen && rating && rateAll) built.checks?.push({ ...rating, weight: 0 });
      // Runs rank together only when they were asked the same, so here the prompt is part of the case. The way to its
      // place would keep the file's text in memory.
      return Object.assign(built, { subject: question.subject, templated: undefined, spanOfCheck: undefined });
    };
    return Object.assign(question, { isOpen, toCase });
  });
  return { questions, dataSet };
}

/** A class, or the end of a worked solution, needs no rater. */
function hasKey({ fields: { expected }, row }: Draft): boolean {
  const [column] = row.roles.get("expected") ?? [];
  return isClassName(column?.key ?? "") || (typeof expected === "string" && finalAnswer(expected) !== expected);
}

function inLowerCase(row: Row): Row {
  if (!/[A-Z]/.test(Object.keys(row).join(""))) return row;
  return Object.fromEntries(Object.entries(row).map(([key, value]) => [key.toLowerCase(), value]));
}

function firstText(row: Row, names: string[]): string | undefined {
  for (const name of names) if ((row[name] ?? "") !== "") return asText(row[name]);
  return undefined;
}
