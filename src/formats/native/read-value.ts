import { isRecord } from "../../core/loose-json.js";
import type { Fault, Reading } from "../reading.js";
import { allowsType, type Schema, typeOf, type Validate } from "../schema-mistakes.js";
import { type Document, inside, type Place } from "../syntax/document.js";
import { parseJson } from "../syntax/json.js";

/** What every step of reading a file in our own format needs. */
export interface Context {
  reading: Reading;
  validate: Validate;
}

/** A value in the type that its schema wants. One that does not fit gives faults, and nothing. */
export function readValue(schema: Schema, written: unknown, place: Place, faults: Fault[], { validate }: Context) {
  // A file that was exported from a sheet has "300" for 300, which is clear wherever text cannot stand.
  const isCell = place.document.table || (typeof written === "string" && !allowsType(schema, "string"));
  const doubt = isCell && allowsType(schema, "number") && !meansText(schema) && doubtAboutSetting(written, schema);
  if (doubt) {
    faults.push({ ...place, message: doubt });
    return undefined;
  }
  const value = isCell ? fromCell(schema, written) : keepSpelling(schema, written, place);
  const mistakes = validate(schema, value, String(place.path.findLast((step) => typeof step === "string")));
  for (const { path, part, message } of mistakes) faults.push({ ...inside(place, ...path), part, message });
  return mistakes.length === 0 ? value : undefined;
}

/** Where text may stand, `1.10`, `007` and YAML's `True` are the text that the user wrote. */
function keepSpelling(schema: Schema, value: unknown, place: Place): unknown {
  if (typeof value === "string" || value === null || !place.document.spelling) return value;
  if (typeof value === "number" || typeof value === "boolean") {
    if (!meansText(schema)) return value;
    const spelt = place.document.spelling(place.path, value);
    // A value that was taken out of a wrapper is no longer at its place.
    const isItsOwn = typeof value === "number" ? Number(spelt) === value : spelt?.toLowerCase() === String(value);
    return !isItsOwn || (spelt === String(value) && allowsType(schema, typeof value)) ? value : spelt;
  }
  const { items, properties, additionalProperties } =
    schema.anyOf?.find((branch) => allowsType(branch, typeOf(value))) ?? schema;
  const within = (inner: Schema | boolean | undefined, item: unknown, key: string | number) =>
    typeof inner === "object" && typeof item !== "string" ? keepSpelling(inner, item, inside(place, key)) : item;
  if (Array.isArray(value)) return value.map((item, at) => within(items, item, at));
  if (!isRecord(value)) return value;
  const entries = Object.entries(value);
  return Object.fromEntries(
    entries.map(([key, item]) => [key, within(properties?.[key] ?? additionalProperties, item, key)]),
  );
}

/**
 * A cell is text. It is read as a number or a yes or no only where text cannot stand, and as JSON only where it is a
 * list or object that its column takes.
 */
function fromCell(schema: Schema, cell: unknown): unknown {
  if (typeof cell !== "string") return cell;
  const text = cell.trim();
  if (/^(\{|\[\s*["{])/.test(text) || (text.startsWith("[") && !allowsType(schema, "string"))) {
    const { data } = parseJson(text);
    const ofObjects = Array.isArray(data) && data.some((item) => typeof item === "object");
    const fits =
      allowsType(schema, typeOf(data)) && !(ofObjects && schema.items && !allowsType(schema.items, "object"));
    if (fits) return data;
  }
  if (meansText(schema)) return cell;
  const number = text.replace(/(?<=\d)\s(?=\d{3}\b)/g, "").replace(",", ".");
  if (allowsType(schema, "number") && /^-?(\d+|\d*\.\d+)(e[+-]?\d+)?$/i.test(number)) return Number(number);
  if (allowsType(schema, "boolean") && /^(true|yes|y|x|1)$/i.test(text)) return true;
  if (allowsType(schema, "boolean") && /^(false|no|n|0)$/i.test(text)) return false;
  return cell;
}

/** In `similar: 0.80` the number is a threshold, though a text may stand there too. */
const meansText = (schema: Schema) => allowsType(schema, "string") && schema.maximum === undefined;

/** Why a setting such as `1.500` cannot be read: it is 1500 in one country and 1.5 in another. */
function doubtAboutSetting(cell: unknown, { maximum }: Schema): string | undefined {
  return Number(maximum) < 1000 ? undefined : twoReadings(cell);
}

/**
 * The same for a right answer, where `3.142` and `1,577` are everyday values. Those are doubted only beside semicolons,
 * which spreadsheets save where the comma is the decimal mark.
 */
export function doubtAboutAnswer(cell: unknown, { table }: Document): string | undefined {
  return table && (table.delimiter === ";" || /\.\d\d0/.test(String(cell))) ? twoReadings(cell) : undefined;
}

function twoReadings(cell: unknown): string | undefined {
  const [written, whole, rest] = (typeof cell === "string" && GROUPED_OR_DECIMAL.exec(cell.trim())) || [];
  if (!written) return undefined;
  const decimal = rest?.endsWith("0") ? Number(`${whole}.${rest}`) : `${whole}.${rest}0`;
  return `"${written}" is read differently from country to country. Write ${whole}${rest} or ${decimal}.`;
}

const GROUPED_OR_DECIMAL = /^[\p{Sc} ]*(-?[1-9]\d{0,2})[.,](\d{3})[\p{Sc} ]*$/u;
