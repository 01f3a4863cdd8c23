import { asText, isRecord } from "../../core/loose-json.js";
import { plural } from "../../core/wording.js";
import { isClassName, meaningOf, namedRole, TEXT_RANK } from "../columns/column-names.js";
import type { DataSet } from "../columns/data-set.js";
import { type Choices, readChoices } from "../columns/read-choices.js";
import { fieldName, finalAnswer } from "../columns/read-values.js";
import { choiceSpec, numberingOf, rightOption } from "../columns/right-option.js";
import type { Heading } from "../columns/row-columns.js";
import { attempt, type Fault, type Path, valueAt } from "../syntax/document.js";
import { type Draft, placeOf } from "./read-draft.js";

/** The right answer as a case holds it: an object as its JSON, and a worked solution as its end. */
export function keyOf(answer: unknown): string | string[] | undefined {
  if (answer === undefined || (Array.isArray(answer) && answer.length === 0)) return undefined;
  const isOne = !Array.isArray(answer) || answer.some((item) => isRecord(item) || Array.isArray(item));
  return isOne ? finalAnswer(asText(answer)) : answer.map((item) => finalAnswer(String(item)));
}

/** The value of the `choice` criterion for a question with options. */
export function choiceOf(answer: unknown, choices: Choices, draft: Draft, dataSet: DataSet, faults: Fault[]) {
  const numbering = () => {
    const [key] = draft.roles.get("expected") ?? [];
    if (!key) return {};
    const found = dataSet.fact(draft.place, `numbering ${key.name}`, (rows) =>
      numberingOf(keysAndOptions(rows, key, draft.roles.get("choices"), choices)),
    );
    const first = found.first ?? choices.first ?? 0;
    if (!found.areTexts) dataSet.notes.remark(`An answer of ${first} is the first choice.`);
    return found;
  };
  const right = attempt(placeOf(draft, "expected"), faults, () => rightOption(answer, choices, numbering));
  return right === undefined ? undefined : choiceSpec(choices, right);
}

/** The columns that hold a text's class, or its fields. */
function labelsOf(draft: Draft, dataSet: DataSet) {
  const columns = draft.roles.get("expected");
  if (!columns || (columns.length === 1 && meaningOf(columns[0]?.key ?? "").kind === "field")) return undefined;
  const [column, another] = columns;
  const [prompt] = draft.roles.get("prompt") ?? [];
  if (!column || !prompt || draft.choices || !(another || isClassName(column.key))) return undefined;
  const classesOf = ({ name, path }: Heading) =>
    dataSet.fact(draft.place, `classes ${name}`, (rows) => classesIn(rows, path));
  // Beside a question, a "label" may be an answer.
  const isText = (namedRole(prompt.key)?.rank ?? TEXT_RANK) >= TEXT_RANK || !/label/i.test(column.key);
  return { columns, column, classesOf, isText };
}

/** Whether the answer is one of a data set's named classes. A number, a letter or a yes may be said in other words. */
export function isNamedClass(draft: Draft, dataSet: DataSet): boolean {
  const labels = labelsOf(draft, dataSet);
  if (!labels?.isText || labels.columns.length > 1) return false;
  const { classes = [], recur = false } = labels.classesOf(labels.column) ?? {};
  const hasOne = (pattern: RegExp) => classes.some((name) => pattern.test(name));
  return recur && hasOne(/\p{L}{2}/u) && !hasOne(/^(?:true|yes)$/i);
}

/** For a data set of texts with their classes or fields, what a model must be told to have any chance. */
export function classPrompt(draft: Draft, dataSet: DataSet): string | undefined {
  const labels = labelsOf(draft, dataSet);
  if (!labels) return undefined;
  const { columns, column, classesOf, isText } = labels;
  if (columns.length > 1) {
    dataSet.notes.remark("A system prompt asks for these fields as JSON.");
    const lines = columns.map((each) => {
      const { classes, recur } = classesOf(each) ?? {};
      return `- ${fieldName(each.key)}${recur ? `: one of ${classes?.join(", ")}` : ""}`;
    });
    return `Reply with one JSON object about the user's text, and nothing else. Its fields:\n${lines.join("\n")}`;
  }
  const { classes, recur } = classesOf(column) ?? {};
  // A list of answers that seldom repeat would give them away.
  if (!classes || !(isText || recur)) return undefined;
  return dataSet.fact(draft.place, `prompt ${column.name}`, () => {
    const areNumbers = classes.every((name) => /^-?\d+$/.test(name));
    const advice = areNumbers
      ? ' They are numbers: say what each means with "choices" or a "system_prompt" in "defaults".'
      : "";
    dataSet.notes.remark(`A system prompt lists the ${plural(classes.length, "class", "classes")}.${advice}`);
    return `Classify the user's text. Reply with exactly one of these labels, and nothing else:\n${classes.join("\n")}`;
  });
}

const MOST_CLASSES = 200;

/** Nothing, for a column of one value or of too many. */
function classesIn(rows: Iterable<unknown>, path: Path): { classes: string[]; recur: boolean } | undefined {
  const classes = new Set<string>();
  let count = 0;
  for (const row of rows) {
    const value = valueAt(row, path) ?? "";
    if (typeof value === "object" || String(value).length > 100) return undefined;
    if (String(value).trim() && classes.add(String(value).trim()).size > MOST_CLASSES) return undefined;
    count++;
  }
  return classes.size < 2 ? undefined : { classes: [...classes].sort(), recur: classes.size <= count / 2 };
}

function* keysAndOptions(rows: Iterable<unknown>, key: Heading, own: Heading[] | undefined, shared: Choices) {
  for (const row of rows) {
    try {
      const choices = own ? readChoices(own.map(({ key, path }) => ({ key, value: valueAt(row, path) }))) : shared;
      if (choices) yield { key: valueAt(row, key.path), options: choices.options };
    } catch {
      // That row gets its own message when it is read.
    }
  }
}
