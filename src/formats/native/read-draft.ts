import { UsageError } from "../../core/errors.js";
import { asText, fieldsOf, isContainer, isRecord, jsonIn } from "../../core/loose-json.js";
import { suggestName } from "../../core/problem.js";
import { CRITERIA } from "../../core/scorers/criteria.js";
import { asPattern } from "../../core/wording.js";
import { INSTRUCTION, isReviewFlag, isSameName, meaningOf, misspelt, roleOfName } from "../columns/column-names.js";
import type { DataSet, Row } from "../columns/data-set.js";
import { type ConversationKeys, conversationIn } from "../columns/find-cases.js";
import { type Choices, readChoices, splitQuestion } from "../columns/read-choices.js";
import { answerIn, asMessages, asTools, checkIn, fieldsIn, listIn, pathsIn } from "../columns/read-values.js";
import { type Column, type Heading, isCriterion, kindOf } from "../columns/row-columns.js";
import { attempt, type Fault, inside, keyFault, type Path, type Place } from "../syntax/document.js";
import { caseSchema, type TestCase, userSchema } from "../test-file-schema.js";
import { mapValues } from "../variables.js";
import { readValue, type Schema, show } from "./read-value.js";

/** A case or the defaults as written, under our own names and with only the values that fit the schema. */
export interface Draft {
  place: Place;
  fields: Omit<TestCase, "criteria" | "choices" | "turns" | "user">;
  turns?: Draft[];
  user?: TestCase["user"];
  /** Where in the case each field is written. */
  keys: Record<string, Path>;
  /** A value of null takes away a criterion of the defaults. */
  criteria: Map<string, { value: unknown; place: Place; isRubric?: true }>;
  choices?: Choices;
  /** The input, where the file gives it as an object. */
  inputs?: Record<string, unknown>;
  /** Everything as it is written, for templates that name a key such as `{{question}}`. */
  written: Record<string, unknown>;
  /** Its columns by role, shared with the rows of its shape: to hold each row's own slows the reading of a suite. */
  roles: Map<string, Heading[]>;
  faults: Fault[];
}

export function readDraft(data: unknown, place: Place, dataSet: DataSet): Draft {
  const written = isRecord(data) ? data : {};
  const conversation = dataSet.options.literal ? undefined : conversationIn(written);
  if (conversation && !isMapped(conversation, dataSet) && !isOneTurn(conversation, written))
    return readConversation(written, conversation, place, dataSet);
  const faults: Fault[] = [];
  const { row, first: alike } = dataSet.rowOf(written, place, faults);
  const draft: Draft = { place, fields: {}, keys: {}, criteria: new Map(), written, roles: alike.roles, faults };
  if (written !== data)
    faults.push({ ...place, message: `A case must be an object with a "prompt", not ${show(data)}.` });
  const isCell = place.document.table !== undefined;

  for (const [role, columns] of row.roles) {
    if (role === "notes" || role === "choices" || role === "criteria" || isCriterion(role)) continue;
    const filled = columns.filter(isCell ? isFilled : isSet);
    const [first] = filled;
    if (!first) continue;
    const at = inside(place, ...first.path);
    attempt(at, faults, () => {
      const [name, value] = fieldIn(role, filled, isCell, row);
      draft.keys[name] = first.path;
      // An index needs no spelling, which takes a scan to find, and an object in a cell keeps its own.
      const isIndex = Number.isInteger(value) && row.roles.has("choices");
      const asItIs = name === "expected" && (isIndex || (isCell && /^\s*(\[\s*)?\{/.test(String(value))));
      const read = asItIs ? value : readValue(FIELDS[name] as Schema, value, at, faults);
      if (read !== undefined) (draft.fields as Record<string, unknown>)[name] = read;
    });
  }
  if (isCell && typeof draft.fields.tags === "string") draft.fields.tags = draft.fields.tags.split(/[,;]/);
  if (dataSet.options.sharedPrompt !== "whole") takeLoggedReply(draft, dataSet);
  readOptions(draft, row, dataSet.options.literal);
  readVariables(draft, row, isCell);
  readCriteria(draft, row, dataSet.options.hasSharedAnswer);
  return draft;
}

/** The test file's `columns` give these keys another use. */
const isMapped = (keys: ConversationKeys, { options }: DataSet) =>
  [...options.given.values()].some((names) => names?.some((name) => name in keys));

/** With nothing beside it to check or to play, a single turn is the case itself, and its keys are the case's columns. */
const isOneTurn = ({ turns, user }: ConversationKeys, written: object) =>
  !user && turns?.length === 1 && isRecord(turns[0]) && !("criteria" in written || "expected" in written);

function readConversation(written: object, conversation: ConversationKeys, place: Place, dataSet: DataSet): Draft {
  const others = Object.entries(written).filter(([key]) => !(key in conversation));
  const draft = readDraft(Object.fromEntries(others), place, dataSet);
  const { turns, user } = conversation;
  draft.turns = turns?.map((turn, at) =>
    readDraft(isContainer(turn) ? turn : { prompt: turn }, inside(place, "turns", at), dataSet),
  );
  if (user) draft.user = (readValue(userSchema, user, inside(place, "user"), draft.faults) ?? {}) as TestCase["user"];
  return draft;
}

export const placeOf = (draft: Pick<Draft, "place" | "keys">, field: string): Place =>
  inside(draft.place, ...(draft.keys[field] ?? [field]));

/** A template calls a field by any of our names for it, or by the key that this case has it under. */
export const namesField = (name: string, field: string, { keys }: Draft) =>
  meaningOf(name).name === field || isSameName(name, String(keys[field]));

const isSet = ({ value }: Column) => value !== null && value !== undefined;
const isFilled = ({ value }: Column) => kindOf(value) !== "empty";

const FIELDS: Record<string, Schema> = caseSchema.properties;

/** A field's name and value in our own shape. */
function fieldIn(role: string, columns: Column[], isCell: boolean, row: Row): [name: string, value: unknown] {
  const [first] = columns as [Column];
  const isJson =
    isCell && (role === "messages" || (role === "prompt" && /^\[\s*\{\s*"role"/.test(String(first.value))));
  const value = isJson ? listIn(String(first.value), "none") : first.value;
  // OpenAI's evals hold a chat under "input".
  const isChat = role === "prompt" && (kindOf(value) === "records" || (isRecord(value) && "role" in value));
  if (role === "messages" || isChat) return ["messages", typeof value === "string" ? value : asMessages(value)];
  if (role === "attachments") return [role, columns.flatMap(({ value }) => pathsIn(value, isCell))];
  if (role === "tools") return [role, asTools(value)];
  const isAlone = row.roles.get(role)?.length === 1;
  if (role === "expected") return [role, isAlone ? answerIn(first, isCell) : fieldsIn(columns)];
  if (role !== "prompt" && role !== "context") return [role, value];
  if (isAlone && kindOf(value) !== "list") return [role, isRecord(value) ? asText(value) : value];
  if (role === "prompt" && Array.isArray(value) && value.length > 1) {
    const advice = 'Give earlier turns as "messages".';
    throw new UsageError(`"${first.name}" lists ${value.length} prompts, and a case has one. ${advice}`);
  }
  const texts = columns.filter(isFilled);
  const areNamed = role === "prompt" && texts.length > 1 && !INSTRUCTION.test(first.key);
  const parts = texts.map(({ key, value }) => (areNamed ? `${key}: ` : "") + [value].flat().map(asText).join("\n\n"));
  return [role, parts.join("\n\n")];
}

/** In a chat log, what follows the user's last message is the reference, and is not sent. */
function takeLoggedReply(draft: Draft, { notes }: DataSet): void {
  const { messages, prompt } = draft.fields;
  if (!messages) return;
  const asked = messages.findLastIndex(({ role }) => role === "user");
  const reply = messages[asked + 1];
  if (prompt !== undefined || asked < 0 || !reply) return;
  draft.fields.messages = messages.slice(0, asked + 1);
  notes.remark("A chat's last reply is not sent.");
  if (draft.fields.expected !== undefined) return;
  const path = [...(draft.keys.messages ?? []), asked + 1];
  const calls = reply.tool_calls?.map(({ id: _id, ...call }) => call);
  if (calls) draft.criteria.set("tool_calls", { value: calls, place: inside(draft.place, ...path) });
  else [draft.fields.expected, draft.keys.expected] = [reply.content, path];
  notes.remark(calls ? "Its tool calls are expected." : "It is the expected answer.");
}

/** In a benchmark, the options may be in the question alone. A test file's prompt is sent as it is written. */
function readOptions(draft: Draft, row: Row, isBenchmark = false): void {
  const { fields, faults } = draft;
  const columns = row.roles.get("choices") ?? [];
  if (columns[0]) draft.keys.choices = columns[0].path;
  const isAsked = columns.length > 0 || (isBenchmark && fields.expected !== undefined && !row.roles.has("criteria"));
  if (!isAsked) return;
  attempt(placeOf(draft, columns[0] ? "choices" : "prompt"), faults, () => {
    const given = readChoices(columns, fields.expected);
    const { stem = fields.prompt, choices = given } = (fields.prompt && splitQuestion(fields.prompt, given)) || {};
    draft.choices = choices;
    if (choices && stem) fields.prompt = stem;
  });
}

/** A table's other columns are variables, as are the parts of an input. An object's other keys are notes. */
function readVariables(draft: Draft, { columns, roles }: Row, isCell: boolean): void {
  let vars: Record<string, unknown> | undefined;
  for (const column of columns) {
    const { key, name, value, within } = column;
    const meaning = meaningOf(key);
    if (name === "review" && isReviewFlag(value)) continue;
    if (!isCell && !within && meaning.kind !== "variable") {
      if (/^inputs?$/i.test(name) && isRecord(value) && !("role" in value)) draft.inputs = value;
      continue;
    }
    const isFor = (role: string) => roles.get(role)?.includes(column);
    const isTaken =
      ["prompt", "expected", "attachments"].some(isFor) || (meaning.kind !== "other" && [...roles.keys()].some(isFor));
    if (within ? within === "input" && draft.inputs : !isTaken) {
      vars = Object.assign(vars ?? {}, { [meaning.kind === "variable" ? meaning.name : key]: value });
    }
  }
  if (vars) draft.fields.vars = { ...vars, ...draft.fields.vars };
}

/** Gives a draft the criteria under its `criteria`, and those that are keys or columns of their own. */
function readCriteria(draft: Draft, row: Row, hasSharedAnswer: boolean): void {
  const { place, fields, faults } = draft;
  // Half of `output_schema` is a criterion, which is inherited, weighed and taken away like any other.
  if (fields.output_schema !== undefined || draft.written.output_schema === null) {
    draft.criteria.set("output_schema", {
      value: fields.output_schema ?? null,
      place: placeOf(draft, "output_schema"),
    });
  }
  const hasAnswer = hasSharedAnswer || row.roles.has("expected") || fields.expected !== undefined;
  for (const [role, columns] of row.roles) {
    const { path, value: written } = columns[0] as Column;
    if (role === "criteria" && kindOf(written) !== "empty") {
      const at = inside(place, ...path);
      const group = isRecord(written) ? written : readValue(OBJECT, written, at, faults);
      for (const [key, value] of Object.entries(fieldsOf(group))) {
        const meant = Object.hasOwn(CRITERIA, key) ? undefined : roleOfName(key);
        const isRenamed = meant !== undefined && isCriterion(meant);
        const check = isRenamed ? checkIn(meant, [{ name: key, key, path: [], value }], false) : value;
        readCriterion(isRenamed ? meant : key, check, inside(at, key), draft, hasAnswer);
      }
    }
    const check = isCriterion(role) ? checkIn(role, columns, place.document.table !== undefined) : undefined;
    for (const [name, each] of check === undefined ? [] : withAlternatives(role, check))
      readCriterion(name, each, inside(place, ...path), draft, hasAnswer);
  }
  const { review = "" } = draft.written;
  if (review !== "" && isReviewFlag(review))
    readCriterion("review", /^t/i.test(String(review)), inside(place, "review"), draft, hasAnswer);
}

const OBJECT: Schema = { type: "object" };

function readCriterion(name: string, given: unknown, place: Place, { criteria, faults }: Draft, hasAnswer: boolean) {
  if (!Object.hasOwn(CRITERIA, name)) {
    const known = Object.keys(CRITERIA);
    const advice = suggestName(name, known) || ` The criteria are ${known.join(", ")}.`;
    faults.push(keyFault(place, `Unknown criterion "${name}".${advice}`));
  } else if (place.path.at(-1) === "criteria" && Object.hasOwn(CRITERIA, /^(\w+):\S/.exec(asText(given))?.[1] ?? "")) {
    // YAML reads `contains:Paris` as text, and text under "criteria" is a rubric.
    faults.push({ ...place, message: `${show(given)} is text, and not a criterion with its value.` });
  } else if (criteria.has(name)) {
    faults.push(keyFault(place, `"${name}" is given twice. Put both values in one list.`));
  } else {
    const { schema } = CRITERIA[name as keyof typeof CRITERIA];
    const named = name === "rubric" ? namedRubrics(given, place) : [];
    for (const [key, one] of named) {
      const at = inside(place, key);
      // Under a criterion's name, its scores and its weight would be taken for that criterion's.
      const own = Object.hasOwn(CRITERIA, key) || key === "output_schema" ? `rubric:${key}` : key;
      criteria.set(own, { value: one === null ? null : readValue(schema, one, at, faults), place: at, isRubric: true });
    }
    if (named.length > 0) return;
    const written = hasAnswer || name === "expected" ? withExpectedAsValue(name, given, place) : given;
    const asItIs = written === null || (typeof written === "function" && (name === "custom" || name === "scorer"));
    const value = asItIs || written === undefined ? written : readValue(schema, written, place, faults);
    criteria.set(name, { value, place });
  }
}

/** None, for one rubric with its options. Options beside the names go to each. */
function namedRubrics(given: unknown, { document }: Place): [name: string, rubric: unknown][] {
  const { text, threshold, rater, ...named } = fieldsOf(
    document.table && typeof given === "string" ? jsonIn(given) : given,
  );
  const [only = "", second] = Object.keys(named);
  const isSlip = second === undefined && misspelt(only, ["text"]);
  if (text !== undefined || isSlip || Array.isArray(given)) return [];
  const shared = { ...(threshold !== undefined && { threshold }), ...(rater !== undefined && { rater }) };
  const withShared = (one: unknown) => ({ ...shared, ...(isRecord(one) ? one : { text: one }) });
  return Object.entries(named).map(([key, one]) => [
    key,
    one && Object.keys(shared).length > 0 ? withShared(one) : one,
  ]);
}

/** What `true` stands for, in the criteria that take the case's right answer that way. */
export const EXPECTED = "{{expected}}";

/** Among texts that must all be there, a list stands for any one of its own. */
function withAlternatives(name: string, value: unknown): [name: string, value: unknown][] {
  const groups = name === "contains" && Array.isArray(value) ? value.filter(Array.isArray) : [];
  if (groups.length === 0) return [[name, value]];
  const pattern = (group: unknown[]) => `(?i)${group.map((text) => asPattern(String(text))).join("|")}`;
  return [
    [name, (value as unknown[]).filter((item) => !Array.isArray(item))],
    groups.length === 1 ? ["contains_any", groups[0]] : ["regex", groups.map(pattern)],
  ];
}

/** Beside a right answer, `contains: true` seeks that answer and not the word. */
function withExpectedAsValue(name: string, value: unknown, place: Place): unknown {
  if (name === "any_of" && Array.isArray(value)) {
    const inSet = (each: unknown, inner: string) => withExpectedAsValue(inner, each, place);
    return value.map((set) => (isRecord(set) ? mapValues(set, inSet) : set));
  }
  const isTrue = value === true || (place.document.table && /^true$/i.test(String(value)));
  return isTrue && /^(expected|equals|exact|(not_)?contains(_any)?)$/.test(name) ? EXPECTED : value;
}
