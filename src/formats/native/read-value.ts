import { isRecord } from "../../core/loose-json.js";
import type { Fault, Reading } from "../reading.js";
import { allowsType, type Schema, typeOf, type Validate } from "../schema-mistakes.js";
import { inside, type Place } from "../syntax/document.js";
import { doubtAboutSetting } from "./ambiguous-number.js";
import { fromCell, meansText } from "./cell-values.js";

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
