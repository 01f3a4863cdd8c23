import { isNumericAnswer, parseQuantity } from "../answers/quantities.js";
import { readJson } from "../answers/read-json.js";
import { isContainer, isRecord, jsonIn, objectsIn, subsetMismatches } from "../loose-json.js";
import type { Findings } from "../scorer.js";
import { plainTypography } from "../typography.js";
import { compareDates, parseDate } from "./dates.js";
import { findMentions } from "./mentions.js";
import { plainText } from "./sentence.js";
import { DEGREES, NEGATIONS } from "./vocabulary.js";
import { type Exchange, type Passage, type Reading, toPassage, type Word } from "./words.js";

/** Compares an object or an array, field by field, with the JSON in the reply. */
export function readFields(key: object, { reply }: Exchange): Reading {
  const { values } = readJson(reply);
  const closest = closestOf(values.map((json) => compareFields(key, json)).reverse());
  if (closest) return closest;
  // A fence that is broken must not be rescued by an object inside it.
  const inProse = /```|^\s*[[{]/.test(reply) ? undefined : jsonInProse(reply, key);
  if (inProse) return compareFields(key, inProse);
  const named = /[{}]/.test(reply) ? undefined : namedValues(reply, key);
  if (named) return { ...compareFields(key, named), as: "named values, field by field" };
  const fault = `holds no JSON ${Array.isArray(key) ? "array" : "object"}`;
  return { pass: false, as: AS, fault, findings: compareByField(key, undefined) };
}

/** The first that passes, or else the first with the most right fields. */
export function closestOf(readings: Reading[]): Reading | undefined {
  const rightIn = ({ findings }: Reading) => Object.values(findings?.fields ?? {}).filter(Boolean).length;
  return readings.find(({ pass }) => pass) ?? readings.toSorted((a, b) => rightIn(b) - rightIn(a))[0];
}

/**
 * Which of a key's fields the JSON has right. The items of a list of objects share their fields, as `items[].price`, so
 * that a run has as many fields as its schema. Nothing, for a key without a named field.
 */
export function compareByField(key: unknown, json: unknown): Findings | undefined {
  const fields = new Map<string, boolean>();
  const differences: NonNullable<Findings["differences"]> = [];
  const compare = (expected: unknown, given: unknown, field: string, path: string | undefined): void => {
    const differs = () => path !== undefined && differences.push({ path, expected, given });
    if (isRecord(expected) && Object.keys(expected).length > 0) {
      const inside = (outer: string, name: string) => (outer ? `${outer}.${name}` : name);
      for (const [name, value] of Object.entries(expected)) {
        const found = isRecord(given) && Object.hasOwn(given, name) ? given[name] : undefined;
        compare(value, found, inside(field, name), path === undefined ? path : inside(path, name));
      }
    } else if (Array.isArray(expected) && expected.length > 0 && expected.every(isRecord)) {
      // Lists of different lengths have no items to pair, and are one difference.
      const pairs = Array.isArray(given) && given.length === expected.length;
      if (!pairs) differs();
      for (const [at, item] of expected.entries())
        compare(item, pairs ? given[at] : undefined, `${field}[]`, pairs ? `${path}[${at}]` : undefined);
    } else if (field) {
      const isRight = given !== undefined && subsetMismatches(expected, given, isSameValue).length === 0;
      fields.set(field, isRight && fields.get(field) !== false);
      if (!isRight) differs();
    }
  };
  compare(key, json, "", "");
  return fields.size > 0 ? { fields: Object.fromEntries(fields), differences } : undefined;
}

const AS = "JSON, field by field";
const MOST_NAMED = 20;

function compareFields(key: object, json: unknown): Reading {
  const read = JSON.stringify(json);
  // Every object has the fields of an empty one.
  if (Object.keys(key).length === 0) return { pass: read === JSON.stringify(key), as: AS, read };
  const mismatches = subsetMismatches(key, json, isSameValue);
  const findings = compareByField(key, json);
  if (mismatches.length === 0) return { pass: true, as: AS, read, findings };
  const more = mismatches.length > MOST_NAMED ? `; and ${mismatches.length - MOST_NAMED} more` : "";
  return { pass: false, as: AS, fault: `differs: ${mismatches.slice(0, MOST_NAMED).join("; ")}${more}`, findings };
}

/** A model that was not asked for JSON writes "Name: Ann", a line or a clause for each field. */
function namedValues(reply: string, key: object): Record<string, unknown> | undefined {
  if (Array.isArray(key) || Object.values(key).some(isContainer)) return undefined;
  const text = plainTypography(reply.slice(0, 20_000)).replace(/[*`]/g, "");
  const clauses = text.split(/[;\n]|[.,] | and /).map(toPassage);
  const names = Object.keys(key).map((name) => name.replace(/(\p{Ll})(\p{Lu})/gu, "$1 $2").replaceAll("_", " "));
  const entries = Object.entries(key).flatMap(([field, wanted], at) => {
    const name = names[at] as string;
    const words = name.match(/[\p{L}\p{N}]+/gu)?.join(String.raw`[^\p{L}\p{N}\n]{0,3}`) ?? "(?!)";
    const stated = new RegExp(String.raw`(?:^|[;,.:] |^\W+|\bthe )${words}[.)]?(?: ?[:=]| is| -) +([^;\n]+)`, "gimu");
    const [first, ...rest] = [...text.matchAll(stated)].at(-1)?.[1]?.split(/(?=[.,] | and )/) ?? [];
    if (first === undefined) return isImplied(name, String(wanted), clauses) ? [[field, wanted]] : [];
    // A value ends where a clause turns to another field.
    const turns = (clause: string) => names.some((other) => other !== name && mentions(other, toPassage(clause)));
    const end = rest.findIndex(turns);
    return [[field, [first, ...(end < 0 ? rest : rest.slice(0, end))].join("").replace(/[\s,.]*$/, "")]];
  });
  return entries.length > 0 ? Object.fromEntries(entries) : undefined;
}

const mentions = (words: string, clause: Passage) => findMentions(toPassage(words), clause).length > 0;

/** "With high priority": the last clause that names the field has its value, and no doubt about it. */
function isImplied(name: string, value: string, clauses: Passage[]): boolean {
  const clause = clauses.findLast((each) => mentions(name, each));
  const doubts = ({ form }: Word) => form === "or" || form === "than" || NEGATIONS.has(form) || DEGREES.has(form);
  return clause !== undefined && !clause.words.some(doubts) && mentions(value, clause);
}

function jsonInProse(reply: string, key: object): unknown {
  return Array.isArray(key)
    ? jsonIn(reply.slice(reply.indexOf("["), reply.lastIndexOf("]") + 1))
    : objectsIn(reply).at(-1);
}

/** 12.5 is "12.50" and true is "True", but "007" is not 7. */
function isSameValue(wanted: unknown, given: unknown): boolean {
  if (wanted === null || given === null || isContainer(given)) return wanted === given;
  const [one, other] = [String(wanted), String(given)];
  if (plainText(one) === plainText(other)) return true;
  const [date, otherDate] = [parseDate(one), parseDate(other)];
  if (date?.day && otherDate?.day) return compareDates(date, otherDate) === "same" && date.year === otherDate.year;

  const isAmount = (text: string) =>
    text.length <= 16 && /\d/.test(text) && !/^0\d/.test(text) && isNumericAnswer(text);
  if (!isAmount(one) || !isAmount(other)) return false;
  const [amount, otherAmount] = [parseQuantity(one), parseQuantity(other)];
  const signs = new Set(`${one}${other}`.match(/\p{Sc}/gu));
  return amount?.value === otherAmount?.value && amount?.unit === otherAmount?.unit && signs.size < 2;
}
