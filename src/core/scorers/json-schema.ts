import { Script } from "node:vm";
import { Type } from "@sinclair/typebox";
import type { ErrorObject, ValidateFunction } from "ajv";
import { distance } from "fastest-levenshtein";
import { messageOf, UsageError } from "../errors.js";
import { isContainer, isRecord } from "../loose-json.js";
import { suggestName } from "../problem.js";
import { fail, type Score } from "../scorer.js";
import { clip } from "../wording.js";
import { defineCriterion } from "./criterion.js";
import { scoreJson } from "./json.js";

/** The output is JSON that fits a JSON Schema, of draft 7 or 2020-12. */
export function jsonSchema(schema: object): (testCase: unknown, output: string) => Promise<Score> {
  const mistake = schemaMistake(schema);
  if (mistake) throw new UsageError(`The JSON Schema is wrong: ${mistake}`);
  return async (_case, output) => {
    const text = JSON.stringify(schema);
    if (!compiled.has(text)) compiled.set(text, compile(schema, text));
    const validate = await (compiled.get(text) as Promise<ValidateFunction>);
    return scoreJson(output, (json) => {
      // A pattern can backtrack for ever.
      const valid = text.includes('"pattern') ? withinASecond(() => validate(json)) : validate(json);
      const errors = validate.errors ?? [];
      const more = errors.length > MOST_SHOWN ? `; and ${errors.length - MOST_SHOWN} more` : "";
      return valid ? 1 : fail(errors.slice(0, MOST_SHOWN).map(describe).join("; ") + more);
    });
  };
}

export const jsonSchemaCriterion = defineCriterion({
  schema: Type.Unsafe<Record<string, unknown> | string>({
    type: ["object", "string"],
    minLength: 1,
    description: "The reply must be JSON that fits this JSON Schema: the schema itself, or the path of its file.",
  }),
  build(schema) {
    if (typeof schema === "string") throw new UsageError("Give the schema itself here: a file cannot be read.");
    return { scorer: jsonSchema(schema) };
  },
});

export function parseSchema(text: string, file: string): object {
  try {
    return Object(JSON.parse(text));
  } catch (thrown) {
    throw new UsageError(`${file} is not valid JSON: ${messageOf(thrown)}`);
  }
}

const MOST_SHOWN = 3;
/** By the schema's text, since many cases have equal schemas and compiling one takes milliseconds. */
const compiled = new Map<string, Promise<ValidateFunction>>();
/** Pydantic writes these without naming its draft, and draft 7 would pass over them in silence. */
const NEWER_KEYWORDS = /"(prefixItems|unevaluated\w+|dependent(Required|Schemas)|m(in|ax)Contains|\$dynamicRef)":/;

async function compile(schema: object, text: string): Promise<ValidateFunction> {
  const Ajv = NEWER_KEYWORDS.test(text) ? (await import("ajv/dist/2020.js")).Ajv2020 : (await import("ajv")).Ajv;
  const { fullFormats: formats } = await import("ajv-formats/dist/formats.js");
  const { $schema: _draft, $async: _async, ...rest } = schema as Record<string, unknown>;
  const options = { strict: false, logger: false, validateSchema: false, allErrors: true, verbose: true } as const;
  try {
    return new Ajv({ ...options, formats, multipleOfPrecision: 9 }).compile(rest);
  } catch (thrown) {
    throw new Error(`The JSON Schema is wrong: ${messageOf(thrown)}`);
  }
}

function withinASecond(work: () => boolean): boolean {
  try {
    return new Script("work()").runInNewContext({ work }, { timeout: 1000 });
  } catch (thrown) {
    throw new Error(`The schema could not be checked; look for a pattern such as (a+)+. ${messageOf(thrown)}`);
  }
}

function describe({ instancePath, message, params, data }: ErrorObject): string {
  const detail = params.additionalProperty ?? params.allowedValues ?? params.allowedValue;
  const found = isContainer(data) ? "" : `, and is ${clip(JSON.stringify(data), 80)}`;
  const shown = detail === undefined ? "" : ` ${clip(JSON.stringify(detail), 120)}`;
  return `$${instancePath.replace(/\/(\d+)(?=\/|$)/g, "[$1]").replaceAll("/", ".")} ${message}${shown}${found}`;
}

/**
 * The first of the usual slips in a JSON Schema. This runs on every edit, which compiling is too slow for, and it
 * also finds the misspelt keyword that a validator would ignore, so that every reply would pass.
 */
function schemaMistake(schema: object): string | undefined {
  const checksSomething = Object.keys(schema).some((key) => Object.hasOwn(KEYWORDS, key));
  const mistake = mistakeIn(schema, "#", schema);
  return mistake ?? (checksSomething ? undefined : 'it has no keyword such as "type", so anything would fit it.');
}

const withShape = (shape: string, names: string) => names.split(" ").map((name) => [name, shape]);

const KEYWORDS: Record<string, string> = Object.fromEntries([
  ...withShape("schema", "not if then else items contains propertyNames additionalItems additionalProperties"),
  ...withShape("schema", "unevaluatedItems unevaluatedProperties"),
  ...withShape("list of schemas", "allOf anyOf oneOf prefixItems"),
  ...withShape("map of schemas", "properties patternProperties dependentSchemas definitions $defs"),
  ...withShape("number", "minimum maximum exclusiveMinimum exclusiveMaximum multipleOf minLength maxLength"),
  ...withShape("number", "minItems maxItems minProperties maxProperties minContains maxContains"),
  ...withShape("list", "required enum"),
  ...withShape("string", "pattern format $ref"),
  ...withShape("value", "type const uniqueItems dependencies dependentRequired $dynamicRef"),
]);

const TYPES = ["string", "number", "integer", "boolean", "object", "array", "null"];

function mistakeIn(schema: unknown, path: string, root: object): string | undefined {
  if (typeof schema === "boolean") return undefined;
  if (!isRecord(schema)) return `${path} must be a schema, such as { "type": "string" }.`;
  for (const [key, value] of Object.entries(schema)) {
    const mistake = Object.hasOwn(KEYWORDS, key)
      ? mistakeAt(key, value, `${path}/${key}`, root)
      : misspelling(key, path);
    if (mistake) return mistake;
  }
  return undefined;
}

function mistakeAt(key: string, value: unknown, path: string, root: object): string | undefined {
  const shape = key === "items" && Array.isArray(value) ? "list of schemas" : (KEYWORDS[key] as string);
  if (shape === "schema") return mistakeIn(value, path, root);
  const actual = Array.isArray(value) ? "list" : isRecord(value) ? "map" : typeof value;
  if (shape !== "value" && !shape.startsWith(actual)) return `${path} must be a ${shape}.`;
  if (shape.endsWith("schemas")) {
    const inner = Object.entries(value as object).map(([name, item]) => mistakeIn(item, `${path}/${name}`, root));
    return inner.find((mistake) => mistake !== undefined);
  }
  if (key === "type") {
    const [wrong] = [value].flat().filter((type) => !TYPES.includes(type as string));
    if (wrong !== undefined) return `${path} cannot be ${JSON.stringify(wrong)}.${suggestName(String(wrong), TYPES)}`;
  }
  if (key === "$ref" && /^#\/[\w$/.-]+$/.test(String(value))) {
    const steps = String(value).split("/").slice(1);
    if (steps.reduce<unknown>((at, step) => Object(at)[step], root) === undefined) return `nothing is at ${value}.`;
  }
  try {
    if (key === "pattern") new RegExp(String(value), "u");
  } catch (thrown) {
    return `${path}: ${messageOf(thrown)}.`;
  }
  return undefined;
}

/** Other unknown keywords are annotations, which real schemas are full of. */
function misspelling(key: string, path: string): string | undefined {
  const plain = key.toLowerCase().replace(/[_-]/g, "");
  const slips = plain.length > 6 ? 2 : plain.length > 3 ? 1 : 0;
  const meant = Object.keys(KEYWORDS).find((known) => distance(plain, known.toLowerCase()) <= slips);
  return meant && !/^x-/.test(key) ? `${path} has no keyword "${key}". Did you mean "${meant}"?` : undefined;
}
