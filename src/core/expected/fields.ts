import { parseQuantity } from "../answers/quantities.js";
import { objectsIn } from "../embedded-json.js";
import { subsetMismatches } from "../json-subset.js";
import { isContainer, jsonIn } from "../loose-json.js";
import { scoreJson } from "../scorers/json-valid.js";
import { isNumericAnswer } from "../scorers/numeric-close.js";
import { compareDates, parseDate } from "./dates.js";
import type { Exchange, Reading } from "./reading.js";
import { plainText } from "./sentence.js";

/** Compares an object or an array, field by field, with the JSON in the reply. */
export function readFields(key: object, { reply }: Exchange): Reading {
  const readings: Reading[] = [];
  const compare = (json: unknown) => {
    const reading = compareFields(key, json);
    readings.push(reading);
    return reading.pass;
  };
  scoreJson(reply, compare);
  // A fence that is broken must not be rescued by an object inside it.
  const inProse = readings.length > 0 || /```|^\s*[[{]/.test(reply) ? undefined : jsonInProse(reply, key);
  if (inProse) compare(inProse);
  const none = { pass: false, as: AS, fault: `holds no JSON ${Array.isArray(key) ? "array" : "object"}` };
  return readings.find(({ pass }) => pass) ?? readings.at(-1) ?? none;
}

const AS = "JSON, field by field";
const MOST_NAMED = 20;

function compareFields(key: object, json: unknown): Reading {
  const read = JSON.stringify(json);
  // Every object has the fields of an empty one.
  if (Object.keys(key).length === 0) return { pass: read === JSON.stringify(key), as: AS, read };
  const mismatches = subsetMismatches(key, json, isSameValue);
  if (mismatches.length === 0) return { pass: true, as: AS, read };
  const more = mismatches.length > MOST_NAMED ? `; and ${mismatches.length - MOST_NAMED} more` : "";
  return { pass: false, as: AS, fault: `differs: ${mismatches.slice(0, MOST_NAMED).join("; ")}${more}` };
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
