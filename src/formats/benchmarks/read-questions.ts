import { join } from "node:path";
import { lazyMap } from "../../core/lazy-list.js";
import { asText, fieldsOf, isRecord } from "../../core/loose-json.js";
import type { Check } from "../../core/scorer.js";
import { buildCheck } from "../../core/scorers/criteria.js";
import type { Case } from "../../core/suite.js";
import type { ChatMessage } from "../../core/transcript.js";
import { formatCount } from "../../core/wording.js";
import { caseEntries } from "../case-list.js";
import { isClassName, meaningOf, missingRoleOf, misspelt, plainName, roleOfName } from "../columns/column-names.js";
import { DataSet } from "../columns/data-set.js";
import { findCases } from "../columns/find-cases.js";
import { finalAnswer } from "../columns/read-values.js";
import { buildCase } from "../native/build-case.js";
import { type Draft, readDraft } from "../native/read-draft.js";
import { readPrompts, readShared, readTexts, type Shared, type Texts } from "../native/read-texts.js";
import { readValue, type Schema } from "../native/read-value.js";
import { Unfilled } from "../native/unfilled.js";
import type { Reading } from "../reading.js";
import {
  attempt,
  type Entry,
  entryOf,
  type Fault,
  inside,
  keyFault,
  type Place,
  unreadable,
} from "../syntax/document.js";
import type { Template } from "../templates/template.js";
import { columnsSchema, type TestFile } from "../test-file-schema.js";
import { type Benchmark, MANIFEST } from "./benchmark.js";
import { ID_FIELDS, inLowerCase, type Question, textOf } from "./question.js";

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
export async function readQuestions(list: Entry, subject: string, manifest: Manifest, reading: Reading) {
  const { benchmark, defaults, texts, options, variant } = manifest;
  const faults: Fault[] = [];
  const linked = async (path: string) => entryOf(await reading.firstChunk(path));
  const entries = await caseEntries(list, linked, faults, reading, findCases);
  for (const fault of faults) reading.report(fault);
  const dataSet = new DataSet(entries, options);

  const questions = lazyMap(entries, ({ data, place }): ReadQuestion => {
    const draft = readDraft(data, place, dataSet);
    const { fields } = draft;
    const row = inLowerCase(draft.written);
    const { contextOf } = benchmark;
    if (contextOf) fields.context = attempt(place, draft.faults, () => contextOf(row));
    const own = readTexts(draft, reading, true);
    const isChecked =
      draft.criteria.size + defaults.criteria.size > 0 || (draft.choices ?? defaults.choices) !== undefined;
    const question: Question = {
      id: textOf(row, ...ID_FIELDS),
      subject: benchmark.subjectOf?.(row, subject) ?? (textOf(row, "subject")?.trim() || subject),
      text: own.prompt?.text ?? asText(data),
      context: fields.context || undefined,
      options: draft.choices?.options,
      answer: Array.isArray(fields.expected) ? fields.expected.map(asText) : asText(fields.expected) || undefined,
    };
    const isOpen = !isChecked && !benchmark.unrated && (benchmark.published.length > 0 || !hasKey(draft));
    const toCase: ReadQuestion["toCase"] = (id, { template, rating, rateAll } = {}) => {
      const checks = isOpen && [...(rating ? [rating] : []), ...(benchmark.extraChecks?.(question) ?? [])];
      const rated = checks ? { checks, expected: question.answer } : undefined;
      const context = { defaults, texts, options, reading, dataSet, variant, makeCheck: buildCheck, template, rated };
      const built = buildCase(id, draft, own, { ...context, unfilled: new Unfilled([]) });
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
function hasKey({ fields: { expected }, roles }: Draft): boolean {
  const [column] = roles.get("expected") ?? [];
  return isClassName(column?.key ?? "") || (typeof expected === "string" && finalAnswer(expected) !== expected);
}

/** What `benchmark.json` says of how every question is asked and scored. */
export interface Manifest extends Shared {
  benchmark: Benchmark;
  /** Its `prompt`, around each question. */
  variant: Texts;
  examples?: Entry;
  shots?: number;
}

/** It takes the keys of a test file's `defaults`, at its top or under that name. Its other keys only describe it. */
export async function readManifest(benchmark: Benchmark, reading: Reading): Promise<Manifest> {
  const path = join(benchmark.folder, MANIFEST);
  // A built-in benchmark is the same everywhere.
  const document = benchmark.published.length > 0 ? unreadable(path, []) : await reading.document(path);
  const root: Place = { document, path: [] };
  const { defaults: nested, ...top } = fieldsOf(document.data);
  const faults: Fault[] = [];
  const acting: Record<string, unknown> = {};
  const found: Partial<Record<string, Entry>> = {};
  for (const [key, data] of Object.entries(top)) {
    const place = inside(root, key);
    const [own] = Object.entries(OWN).find(([, pattern]) => pattern.test(plainName(key))) ?? [];
    const role = roleOfName(key);
    const meant = misspelt(key, Object.keys(OWN));
    const acts = meaningOf(key).name || missingRoleOf(key) || (role && role !== "prompt" && role !== "expected");
    if (own) found[own] = { data, place };
    else if (meant && !role) faults.push(keyFault(place, `Unknown key "${key}". Did you mean "${meant}"?`));
    else if (acts && !DESCRIBING.test(key)) acting[key] = data;
  }
  const read = <Value>(entry: Entry | undefined, schema: Schema) =>
    entry && (readValue(schema, entry.data, entry.place, faults) as Value | undefined);
  const prompt = read<string>(found.prompt, { type: "string" })?.replace(SINGLE_BRACES, "{{$1}}");
  const prompts = readPrompts(prompt ? [prompt] : undefined, found.prompt?.place ?? root, faults, reading);
  const columns = read<TestFile["columns"]>(found.columns, columnsSchema);
  const place = isRecord(nested) ? inside(root, "defaults") : root;
  const variant = prompts[0] as Texts;
  const shared = readShared({ columns, defaults: { ...acting, ...fieldsOf(nested) } }, place, [variant], reading);
  const shots = read<number>(found.shots, { type: "integer", minimum: 0 });
  for (const fault of [...faults, ...shared.defaults.faults]) reading.report(fault);
  const options = { ...shared.options, literal: true, inOrder: true };
  return { ...shared, options, benchmark, variant, examples: found.examples, shots };
}

/** Rating templates write {question}, so a prompt may as well. */
const SINGLE_BRACES = /(?<!\{)\{(question|context)\}(?!\})/g;

const OWN = {
  prompt: /^prompt(template)?$/,
  columns: /^columns$/,
  examples: /^(examples|fewshots?(examples)?)$/,
  shots: /^(n|num)?shots?$|^numfewshot$/,
};

const DESCRIBING = /^(id|name|description|tags|keywords)$/i;

/** A manifest's few-shot examples, as the turns that go before a question. Each is asked as a question would be. */
export async function readExamples(manifest: Manifest, reading: Reading) {
  const { examples, shots } = manifest;
  if (!examples || shots === 0) return undefined;
  const report = (message: string) => reading.report({ ...examples.place, message });
  const { questions } = await readQuestions(examples, ANY_SUBJECT, manifest, reading);
  const bySubject = new Map<string, ReadQuestion[]>();
  for (const example of questions) {
    const kept = bySubject.get(example.subject) ?? [];
    // One more than is needed, since an example is left out before the question that it is itself.
    if (kept.length > (shots ?? MOST_UNASKED)) continue;
    bySubject.set(example.subject, [...kept, example]);
    const { expected, attachments } = example.toCase("example");
    if (expected === undefined) report("Each example needs its answer.");
    if (attachments && !manifest.defaults.fields.attachments) report("An example cannot have attachments.");
  }
  if (shots === undefined && [...bySubject.values()].some(({ length }) => length > MOST_UNASKED)) {
    report(`Over ${formatCount(MOST_UNASKED)} examples would go with every question. Say how many with "shots".`);
  }
  if (bySubject.size === 0) report("There are no examples here.");

  return ({ subject, text, context: passage }: Question, asking: Asking) =>
    [...(bySubject.get(subject) ?? []), ...(bySubject.get(ANY_SUBJECT) ?? [])]
      .filter((example) => example.text !== text || example.context !== passage)
      .slice(0, shots)
      .flatMap((example): ChatMessage[] => {
        const { input, expected } = example.toCase("example", asking);
        const [reply = ""] = example.options ? [`Answer: ${expected}`] : [example.answer ?? expected ?? []].flat();
        return [
          { role: "user", content: input },
          { role: "assistant", content: reply },
        ];
      });
}

const ANY_SUBJECT = "";
const MOST_UNASKED = 20;
