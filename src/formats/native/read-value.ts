import type { Ajv, ErrorObject, ValidateFunction } from "ajv";
import { groupBy } from "../../core/group-by.js";
import { isContainer, isRecord } from "../../core/loose-json.js";
import { suggestName } from "../../core/problem.js";
import { plural, quote } from "../../core/wording.js";
import { type Document, type Fault, inside, keyFault, type Place, pathOf } from "../syntax/document.js";
import { parseJson } from "../syntax/json.js";
import { mapValues } from "../variables.js";

/** A value in the type that its schema wants. One that does not fit gives faults, and nothing. */
export function readValue(schema: Schema, written: unknown, place: Place, faults: Fault[]) {
  // A file that was exported from a sheet has "300" for 300, which is clear wherever text cannot stand.
  const isCell = place.document.table || (typeof written === "string" && !allowsType(schema, "string"));
  // A setting such as `1.500` is 1500 in one country and 1.5 in another.
  const isLargeNumber =
    isCell && allowsType(schema, "number") && !meansText(schema) && !(Number(schema.maximum) < 1000);
  const doubt = isLargeNumber && twoReadings(written);
  if (doubt) {
    faults.push({ ...place, message: doubt });
    return undefined;
  }
  const value = isCell ? fromCell(schema, written) : keepSpelling(schema, written, place);
  const mistakes = mistakesIn(schema, value, place);
  for (const mistake of mistakes) faults.push(mistake);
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
  return mapValues(value, (item, key) => within(properties?.[key] ?? additionalProperties, item, key));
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

/**
 * Why a right answer cannot be read. `3.142` and `1,577` are everyday values, so they are doubted only beside
 * semicolons, which spreadsheets save where the comma is the decimal mark.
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

/** The parts of JSON Schema that are read here, beside Ajv. */
export interface Schema {
  type?: string | string[];
  anyOf?: Schema[];
  items?: Schema;
  properties?: Record<string, Schema>;
  additionalProperties?: Schema | boolean;
  [keyword: string]: unknown;
}

const LEAN = { meta: false, validateSchema: false, strict: false, messages: false, code: { optimize: false } };
let ajv: Ajv | undefined;
/** Each part of the schema is compiled when a file first uses it, since the whole would take longer than a small run. */
const compiled = new Map<Schema, ValidateFunction>();

/** What is wrong with a value, in plain words and once per mistake. */
function mistakesIn(schema: Schema, value: unknown, place: Place): Fault[] {
  // Most values are texts, and loading Ajv is a tenth of a small run.
  if (typeof value === "string" && value !== "" && takesAnyText(schema)) return [];
  ajv ??= new (require("ajv").Ajv as typeof Ajv)({ ...LEAN, allErrors: true, verbose: true, strictNumbers: true });
  const fits = compiled.get(schema) ?? ajv.compile(schema);
  compiled.set(schema, fits);
  return fits(value) ? [] : explain(fits.errors ?? [], value, place);
}

/** But for the empty one. A keyword that is not known to leave texts alone is Ajv's to judge. */
function takesAnyText(schema: Schema): boolean {
  const isHarmless = (key: string) =>
    /^(type|description|items)$/.test(key) || (key === "minLength" && schema[key] === 1);
  const takes = takingAnyText.get(schema) ?? (allowsType(schema, "string") && Object.keys(schema).every(isHarmless));
  takingAnyText.set(schema, takes);
  return takes;
}

const takingAnyText = new WeakMap<Schema, boolean>();

function typesOf(schema: Schema): string[] {
  return schema.anyOf ? schema.anyOf.flatMap(typesOf) : [schema.type ?? []].flat();
}

function typeOf(value: unknown): string {
  return value === null ? "null" : Array.isArray(value) ? "array" : typeof value;
}

function allowsType(schema: Schema, type: string): boolean {
  if (schema.anyOf) return schema.anyOf.some((branch) => allowsType(branch, type));
  const is = (allowed?: string) => allowed === type || (allowed === "integer" && type === "number");
  return Array.isArray(schema.type) ? schema.type.some(is) : is(schema.type);
}

function explain(errors: ErrorObject[], root: unknown, rootPlace: Place): Fault[] {
  // A misspelt key is one mistake, though it also leaves a required key missing.
  const strays = new Set(errors.filter((e) => e.keyword === "additionalProperties").map((e) => e.instancePath));
  const told = errors.filter(
    (e) => !/\/(anyOf|oneOf)\/\d/.test(e.schemaPath) && !(e.keyword === "required" && strays.has(e.instancePath)),
  );
  const mistakes = told.flatMap((error): Fault[] => {
    const path = pathOf(error.instancePath, root);
    const place = inside(rootPlace, ...path);
    const name = place.path.findLast((step) => typeof step === "string");
    const schema = error.parentSchema as Schema;
    if (error.keyword === "additionalProperties") {
      const key: string = error.params.additionalProperty;
      const known = Object.keys(schema.properties ?? {});
      const advice = suggestName(key, known) || ` It takes ${known.join(", ")}.`;
      return [keyFault(inside(place, key), `"${name}" has no key "${key}".${advice}`)];
    }
    const meant = schema.anyOf?.find((branch) => !("const" in branch) && allowsType(branch, typeOf(error.data)));
    if (meant) return mistakesIn(meant, error.data, place);
    const subject = typeof path.at(-1) === "number" ? `An item of "${name}"` : `"${name}"`;
    return [{ ...place, message: `${subject} ${describeRule(error, schema)}.` }];
  });
  return groupBy(mistakes, ({ path }) => path.join("\n")).map(([first]) => first);
}

function describeRule({ keyword, params, data }: ErrorObject, schema: Schema): string {
  const choices = (schema.enum as unknown[] | undefined) ?? schema.anyOf?.flatMap((branch) => branch.const ?? []);
  if (choices?.length) return `must be ${either(choices.map((choice) => JSON.stringify(choice)))}, not ${show(data)}`;
  const types = [...new Set(typesOf(schema))].map((type) => TYPES[type] ?? type);
  if (keyword === "type" || keyword === "anyOf") return `must be ${either(types)}, not ${show(data)}`;
  if (keyword === "required") return `needs "${params.missingProperty}"`;
  if (keyword === "minLength" || keyword === "minProperties") return "must not be empty";
  if (keyword === "minItems") return `needs at least ${plural(params.limit, "item")}`;
  if (params.comparison) return `must be ${BOUNDS[params.comparison]} ${params.limit}, not ${show(data)}`;
  return `cannot be ${show(data)}`;
}

const TYPES: Record<string, string> = {
  string: "text",
  number: "a number",
  integer: "a whole number",
  boolean: "true or false",
  array: "a list",
  object: "an object",
  function: "a function",
};

const BOUNDS: Record<string, string> = { ">=": "at least", ">": "above", "<=": "at most", "<": "below" };

const either = (options: string[]) => [options.slice(0, -1).join(", "), options.at(-1)].filter(Boolean).join(" or ");

export function show(value: unknown): string {
  if (typeof value === "string") return quote(value);
  return isContainer(value) || typeof value === "function" ? (TYPES[typeOf(value)] as string) : String(value);
}
