import { fieldsOf, isContainer, isRecord } from "../../core/loose-json.js";
import { CRITERIA } from "../../core/scorers/criteria.js";
import { type Path, valueAt } from "../syntax/document.js";
import { isSameName, roleOfName } from "./column-names.js";

/** A cell of a table, a key of a case, or a key inside an object that only groups such keys. */
export interface Column {
  /** As a test file's `columns` names it: `inputs.question`. */
  name: string;
  /** The part of the name that tells its role. */
  key: string;
  path: Path;
  value: unknown;
  /** What the object around it groups. */
  within?: "input" | "checks";
}

export type Heading = Omit<Column, "value">;

/** `named` are paths that the test file asks for, however deep. */
export function columnsOf(row: Record<string, unknown>, named: string[] = []): Column[] {
  const columns: Column[] = [];
  const keys = Object.keys(row);
  for (const key of keys) {
    const column: Column = { name: key, key, path: [key], value: row[key] };
    // OpenAI's evals API wraps each row in "item".
    if (keys.length === 1 && isRecord(column.value) && /^(item|row|data)$/.test(key))
      columns.push(...innerColumns(column));
    else if (isContainer(column.value)) columns.push(...opened(column));
    else columns.push(column);
  }
  for (const name of named) {
    const path = name.split(".");
    const value = path.length > 1 && !columns.some((column) => isNamed(column, name)) ? valueAt(row, path) : undefined;
    if (value !== undefined) columns.push({ name, key: path.at(-1) as string, path, value });
  }
  return columns;
}

export const isNamed = (column: Column, name: string) => isSameName(column.name, name);

export type Kind = "empty" | "text" | "number" | "boolean" | "list" | "records" | "object";

export function kindOf(value: unknown): Kind {
  if (typeof value === "string") return value.trim() === "" ? "empty" : "text";
  if (Array.isArray(value)) return value.length === 0 ? "empty" : isRecord(value[0]) ? "records" : "list";
  if (value === null || value === undefined) return "empty";
  return typeof value === "number" || typeof value === "boolean" ? (typeof value as Kind) : "object";
}

/** An empty value, or a no, asks for nothing. */
export const asksForSomething = (value: unknown) =>
  kindOf(value) !== "empty" &&
  value !== false &&
  !(typeof value === "string" && value.length < 6 && /^(false|no)$/i.test(value));

/** Two criteria share their name with a key of the case, which is what a column of that name means. */
export const isCriterion = (role = "") => Object.hasOwn(CRITERIA, role) && role !== "expected" && role !== "max_steps";

/** The role says what is right. */
export const isCheck = (role: string) => role === "expected" || role === "criteria" || isCriterion(role);

function opened(column: Column): Column[] {
  const { key, value, path } = column;
  if (key === "criteria" && !Array.isArray(value)) return [column];
  // A conversation of one turn that names no speaker is the case itself: its question, and the checks on the reply.
  const [turn, another] = Array.isArray(value) && roleOfName(key) === "messages" ? value : [];
  const keys = another ? [] : Object.keys(fieldsOf(turn));
  if (keys.some((each) => roleOfName(each) === "prompt") && !/\b(role|from|speaker|type)\b/.test(keys.join())) {
    return innerColumns({ ...column, path: [...path, 0], value: turn });
  }
  if (Array.isArray(value)) {
    const areChecks = isRecord(value[0]) && (CHECKS.test(key) || key === "criteria") && value.every(isTypedCheck);
    return areChecks ? typedChecks(column) : [column];
  }
  const role = roleOfName(key);
  if (role === "prompt" && !("role" in (value as object))) return [column, ...innerColumns(column, "input")];
  if (!CHECKS.test(key) && role !== "expected") return [column];
  const inners = innerColumns(column, "checks");
  // An expected object with a field named "keywords" or "criteria" is still an answer.
  const isSureCheck = ({ key }: Column) =>
    isCriterion(roleOfName(key)) && /must|should|contain|forbid|expect/i.test(key);
  const hasRole = ({ key }: Column) =>
    isCriterion(roleOfName(key)) || (roleOfName(key) === "expected" && inners.length > 1);
  const holdsChecks =
    inners.some(isSureCheck) || (inners.some(({ key }) => isCriterion(roleOfName(key))) && inners.every(hasRole));
  return holdsChecks || (CHECKS.test(key) && inners.some(({ key }) => roleOfName(key))) ? inners : [column];
}

const CHECKS =
  /^(checks|assertions|expectations?|expects?|eval(uation)?|evaluators|graders|grading|validation|constraints)$/i;

function innerColumns({ name, path, value }: Column, within?: Column["within"]): Column[] {
  return Object.entries(value as object).map(([key, inner]) => {
    return { name: `${name}.${key}`, key, path: [...path, key], value: inner, within };
  });
}

const isTypedCheck = (item: unknown) => isRecord(item) && typeof item.type === "string";

/** `[{ "type": "contains", "value": "refund" }]` */
function typedChecks({ name, path, value }: Column): Column[] {
  return (value as Record<string, unknown>[]).map((check, at) => {
    const key = check.type as string;
    const field = Object.keys(check).find((each) => /^(values?|expected|text|pattern|keywords|criteria)$/.test(each));
    const inner = field === undefined ? [] : [field];
    const held = valueAt(check, inner);
    return { name: `${name}.${key}`, key, path: [...path, at, ...inner], value: held, within: "checks" };
  });
}
