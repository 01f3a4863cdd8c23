import { UsageError } from "../../core/errors.js";
import { hashOf } from "../../core/hash.js";
import { asText, isRecord, recordsIn } from "../../core/loose-json.js";
import { fieldWhere, plainName } from "./column-names.js";
import { listIn } from "./read-values.js";
import type { Column } from "./row-columns.js";

/** The options of a multiple-choice question, in the order that they are shown. */
export interface Choices {
  options: string[];
  /** The options as written, where they were labelled. */
  listed?: string[];
  /** What the file calls each option, so that its key may too. */
  labels?: string[];
  /** What the columns of the options are numbered from. */
  first?: number;
  /** The right option's place, where the options themselves say it. */
  right?: number;
}

export const LETTERS = [..."ABCDEFGHIJKLMNOPQRSTUVWXYZ"];

/** A column of a wrong option, by its plain name. */
export const WRONG_OPTION = /^(?:(?:incorrect|wrong)(?:answer|option|choice)|distractor)(?:s|\d)$/;

/** One column that lists the options, or a column for each. Nothing, for an open question. Throws a `UsageError`. */
export function readChoices(columns: Pick<Column, "key" | "value">[], answer?: unknown): Choices | undefined {
  const filled = columns.filter(({ value }) => value !== null && value !== undefined && asText(value).trim() !== "");
  const [first] = filled;
  if (!first) return undefined;
  if (WRONG_OPTION.test(plainName(first.key))) {
    // In the order of their hashes, so that the right one is in no fixed place and yet never moves.
    const right = asText(answer).trim();
    const all = [right, ...textsOf(filled.flatMap(({ value }) => value))];
    const options = checked(all.toSorted((a, b) => (hashOf([a, all]) < hashOf([b, all]) ? -1 : 1)));
    return { options, right: options.indexOf(right) };
  }
  if (columns.length === 1) return fromList(typeof first.value === "string" ? cellOptions(first.value) : first.value);
  const marks = filled.map(({ key }) => SERIES.exec(plainName(key))?.[2] ?? "");
  const options = checked(filled.map(({ value }) => value));
  return /\d/.test(marks[0] ?? "") ? { options, first: Number(marks[0]) } : { options, labels: marks };
}

/** `A`, `B`, `C`; `option1`, `option2`; `answer_a`, `answer_b`. */
export function findSeries(columns: Column[]): Column[] {
  const parts = columns.map(({ key }) => SERIES.exec(plainName(key)));
  for (const [, stem, start = ""] of parts.flatMap((part) => (part && /^[a01]$/.test(part[2] ?? "") ? [part] : []))) {
    const series: Column[] = [];
    for (let step = 0; series.length === step; step++) {
      const mark = start === "a" ? LETTERS[step]?.toLowerCase() : String(Number(start) + step);
      series.push(...columns.filter((_, at) => parts[at]?.[1] === stem && parts[at]?.[2] === mark).slice(0, 1));
    }
    if (series.length > 1) return series;
  }
  return [];
}

const SERIES = /^(option|choice|answer|mcanswer|ans|opt|op|sol|ending|alternative|(?=[a-z]$))([a-j]|\d{1,2})$/;

/** A question without the options that it already holds, which would otherwise be shown twice. Throws a `UsageError`. */
export function splitQuestion(question: string, given?: Choices): { stem: string; choices: Choices } | undefined {
  const heading = question.lastIndexOf(CHOICES);
  if (heading < 0) return given && { stem: withoutOptions(question, given.options).trim(), choices: given };
  const options = given?.listed ?? given?.options ?? checked(splitOptions(question.slice(heading + CHOICES.length)));
  const stem = question.slice(0, heading).replace(/^\s*### Question:/, "");
  return { stem: stem.trim(), choices: { options, labels: options.map((_, at) => String(at)) } };
}

export function askMultipleChoice(stem: string, options: string[]): string {
  const listed = options.map((option, at) => `${LETTERS[at]}. ${option}`).join("\n");
  return `${stem}\n\n${listed}\n\nEnd your reply with "Answer:" and the letter of the correct option.`;
}

/** As Pulze writes options into a question. */
const CHOICES = "### Choices:";

function fromList(value: unknown): Choices | undefined {
  if (Array.isArray(value) && value.length === 0) return undefined;
  if (Array.isArray(value) && !isRecord(value[0])) return withoutLabels(checked(value));
  if (Array.isArray(value)) {
    const field = (pattern: RegExp) => recordsIn(value).map((item) => fieldWhere(item, (key) => pattern.test(key)));
    const marks = field(/^(is_?)?(correct|right)$/i);
    const labels = textsOf(field(/^(label|id|key|letter)$/i));
    return { options: checked(field(/^(text|value|content|option|answer)$/i)), labels, right: onlyMarked(marks) };
  }
  const [keys, values] = isRecord(value) ? [Object.keys(value), Object.values(value)] : [[], []];
  const { text, choices = text, label, labels = label } = Object(value) as Record<string, unknown>;
  if (Array.isArray(choices) && Array.isArray(labels)) {
    const isMarks = labels.every(isMark) && keys.includes("labels");
    return { options: checked(choices), ...(isMarks ? { right: onlyMarked(labels) } : { labels: textsOf(labels) }) };
  }
  if (values.every(isMark) && keys.some((key) => !/^[a-z]$/i.test(key))) {
    return { options: checked(keys), right: onlyMarked(values) };
  }
  const areLabels = keys.every((key) => /^([a-z]|\d+)$/i.test(key));
  const filled = keys.filter((_, at) => values[at] !== null);
  return { options: checked(areLabels ? values.filter((option) => option !== null) : []), labels: filled };
}

const isMark = (value: unknown) => value === 0 || value === 1;

function onlyMarked(marks: unknown[]): number | undefined {
  if (marks.every((mark) => mark === undefined)) return undefined;
  const right = marks.flatMap((mark, at) => (mark ? [at] : []));
  if (right.length !== 1) throw new UsageError(`Exactly one option must be marked as right, not ${right.length}.`);
  return right[0];
}

/** A list in a cell, or options that are labelled in one text: `a) 12, b) 14`. */
function cellOptions(text: string): unknown {
  const marks = [...text.matchAll(/(?:^|[\s,;|])\(?([A-Za-z]) ?[).:] /g)];
  const inOrder: typeof marks = [];
  for (const mark of marks) if (mark[1]?.toUpperCase() === LETTERS[inOrder.length]) inOrder.push(mark);
  if (inOrder.length < 2 || inOrder[0]?.index !== 0) return listIn(text, "any");
  return inOrder.map((mark, at) =>
    text.slice(mark.index + mark[0].length, inOrder[at + 1]?.index).replace(/[,;|]? ?$/, ""),
  );
}

function checked(list: unknown[]): string[] {
  const areTexts = list.every((each) => typeof each !== "object" && each !== undefined);
  if (!areTexts || list.length < 2 || list.length > LETTERS.length) {
    throw new UsageError(`"choices" must be a list of 2 to ${LETTERS.length} texts.`);
  }
  return textsOf(list);
}

const textsOf = (list: unknown[]) => list.map((each) => asText(each).trim());

/** `["A. Oslo", "B. Rome"]` would otherwise be labelled twice. */
function withoutLabels(options: string[]): Choices {
  const marks = options.map((option) => /^\(?([A-Z])\)\s*|^([A-Z])[.:]\s+/.exec(option));
  const labelled = marks.every((mark, at) => mark?.includes(LETTERS[at] as string));
  if (!labelled) return { options };
  return { options: options.map((option, at) => option.slice(marks[at]?.[0].length)), listed: options };
}

/** `0) Oslo 1) Rome`. An option may itself hold something like `(n + 1) `, which is no label. */
function splitOptions(text: string): string[] {
  const marks = [...text.matchAll(/(?<=^|\s)(\d{1,2}|[A-Z])\)\s/g)];
  const outsideBrackets = () => {
    let start = 0;
    return marks.filter((mark) => {
      const before = text.slice(start, mark.index);
      if (before.split("(").length > before.split(")").length) return false;
      start = mark.index + mark[0].length;
      return true;
    });
  };
  const inOrder = (found: typeof marks) =>
    found.length > 1 && found.every(([, label], at) => label === (found[0]?.[1] === "A" ? LETTERS[at] : String(at)));
  const labels = inOrder(marks) ? marks : outsideBrackets();
  if (!inOrder(labels)) {
    throw new UsageError(`The options after "${CHOICES}" cannot be told apart as 0) 1) 2)… List them in "choices".`);
  }
  return labels.map((mark, at) => text.slice(mark.index + mark[0].length, labels[at + 1]?.index));
}

/** Options that the question already ends with would otherwise be shown twice. */
function withoutOptions(question: string, options: string[]): string {
  let stem = question.trimEnd();
  for (const option of options.toReversed()) {
    if (!stem.endsWith(option)) return question;
    const before = stem.slice(0, stem.length - option.length).trimEnd();
    const label = /\s\(?[A-Za-z\d][).:]$/.exec(before.slice(-4));
    if (!label) return question;
    stem = before.slice(0, -label[0].length).trimEnd();
  }
  return stem.replace(/\b(choices|options):$/i, "");
}
