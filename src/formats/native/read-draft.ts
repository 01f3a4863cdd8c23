import { isRecord } from "../../core/loose-json.js";
import { suggestName } from "../../core/nearest-name.js";
import { CRITERIA } from "../../core/scorers/criteria.js";
import type { Fault } from "../reading.js";
import { type Schema, show } from "../schema-mistakes.js";
import { inside, type Place } from "../syntax/document.js";
import { caseSchema, type TestCase } from "../test-file-schema.js";
import { assignKeys } from "./assign-keys.js";
import { type Context, readValue } from "./read-value.js";

/** A case or the defaults as written, under our own names and with only the values that fit the schema. */
export interface Draft {
  place: Place;
  fields: Omit<TestCase, "criteria">;
  /** The key under which each field is written. */
  keys: Record<string, string>;
  /** A value of null takes away a criterion of the defaults. */
  criteria: Map<string, { value: unknown; place: Place }>;
  /** Everything as it is written, for templates that name a key such as `{{question}}`. */
  written: Record<string, unknown>;
  faults: Fault[];
}

/** `used` holds the plain names of the variables in the file's own templates. */
export function readDraft(data: unknown, place: Place, used: ReadonlySet<string>, context: Context): Draft {
  const written = isRecord(data) ? data : {};
  const fields: Record<string, unknown> = {};
  const draft: Draft = { place, fields, keys: {}, criteria: new Map(), written, faults: [] };
  if (written !== data) {
    draft.faults.push({ ...place, message: `A case must be an object with a "prompt", not ${show(data)}.` });
    return draft;
  }
  let columns: Record<string, unknown> | undefined;
  for (const [key, meaning] of assignKeys(written, place, used, draft.faults)) {
    const value = written[key];
    if (meaning.kind === "variable") {
      columns = Object.assign(columns ?? {}, { [meaning.name]: value });
      continue;
    }
    const at = inside(place, key);
    if (value === null || value === undefined || (place.document.table && String(value).trim() === "")) continue;
    if (meaning.kind === "criterion") readCriterion(meaning.name, value, at, draft, context);
    else if (meaning.name === "criteria") readCriteria(value, at, draft, context);
    else {
      // OpenAI's evals hold a chat under "input".
      const name = meaning.name === "prompt" && Array.isArray(value) && isRecord(value[0]) ? "messages" : meaning.name;
      draft.keys[name] = key;
      const read = readValue(FIELDS[name] as Schema, value, at, draft.faults, context);
      if (read !== undefined) fields[name] = read;
    }
  }
  if (columns) fields.vars = { ...columns, ...draft.fields.vars };
  if (place.document.table && typeof fields.tags === "string") fields.tags = fields.tags.split(/[,;]/);
  return draft;
}

export const placeOf = (draft: Pick<Draft, "place" | "keys">, field: string): Place =>
  inside(draft.place, draft.keys[field] ?? field);

const FIELDS: Record<string, Schema> = caseSchema.properties;
const OBJECT: Schema = { type: "object" };

function readCriteria(written: unknown, place: Place, draft: Draft, context: Context): void {
  const criteria = isRecord(written) ? written : readValue(OBJECT, written, place, draft.faults, context);
  if (!isRecord(criteria)) return;
  for (const name of Object.keys(criteria)) readCriterion(name, criteria[name], inside(place, name), draft, context);
}

function readCriterion(name: string, written: unknown, place: Place, draft: Draft, context: Context): void {
  if (!Object.hasOwn(CRITERIA, name)) {
    const known = Object.keys(CRITERIA);
    const advice = suggestName(name, known) || ` The criteria are ${known.join(", ")}.`;
    draft.faults.push({ ...place, part: "key", message: `Unknown criterion "${name}".${advice}` });
  } else if (draft.criteria.has(name)) {
    draft.faults.push({ ...place, part: "key", message: `"${name}" is given twice. Put both values in one list.` });
  } else {
    const { schema } = CRITERIA[name as keyof typeof CRITERIA];
    const asItIs = written === null || (typeof written === "function" && (name === "custom" || name === "scorer"));
    const value = asItIs || written === undefined ? written : readValue(schema, written, place, draft.faults, context);
    draft.criteria.set(name, { value, place });
  }
}
