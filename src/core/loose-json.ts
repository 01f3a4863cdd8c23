import { clip } from "./wording.js";

// Files, servers and the user's code may give anything, so their data is read one checked field at a time.

export function isRecord(value: unknown): value is Record<string, unknown> {
  return isContainer(value) && !Array.isArray(value);
}

/** An object or an array. */
export function isContainer(value: unknown): value is Record<string, unknown> {
  return typeof value === "object" && value !== null;
}

export function fieldsOf(value: unknown): Record<string, unknown> {
  return isRecord(value) ? value : {};
}

export function recordsIn(value: unknown): Record<string, unknown>[] {
  return Array.isArray(value) ? value.map(fieldsOf) : [];
}

/** Follows a path such as `data.choices[0].text`. `$` is the value itself. */
export function valueAt(data: unknown, path: string): unknown {
  const keys = path.replace(/^\$/, "").match(/[^.[\]]+/g) ?? [];
  return keys.reduce((value, key) => (isContainer(value) && Object.hasOwn(value, key) ? value[key] : undefined), data);
}

/** Empty, for anything that is not a string. */
export function stringIn(value: unknown): string {
  return typeof value === "string" ? value : "";
}

export function amountIn(value: unknown): number | undefined {
  return typeof value === "number" && Number.isFinite(value) && value >= 0 ? value : undefined;
}

/** Any value as text: data as JSON, and nothing as nothing. */
export function asText(value: unknown): string {
  return typeof value === "object" ? JSON.stringify(value) : String(value ?? "");
}

/** Nothing, for text that is not JSON, or that is nested so deep that comparing or storing it would overflow the stack. */
export function jsonIn(text: string): unknown {
  try {
    const json: unknown = JSON.parse(text);
    return text.length > 2 * MOST_NESTED && isDeeperThan(MOST_NESTED, json) ? undefined : json;
  } catch {
    return undefined;
  }
}

export const MOST_NESTED = 500;

function isDeeperThan(levels: number, value: unknown): boolean {
  return isContainer(value) && (levels === 0 || Object.values(value).some((inner) => isDeeperThan(levels - 1, inner)));
}

/** A tool call's arguments, which APIs give as JSON text. What is not JSON stays as it was written. */
export function argumentsIn(given: unknown): unknown {
  return typeof given === "string" ? (jsonIn(given.trim() || "{}") ?? given) : (given ?? {});
}

/**
 * The outermost JSON objects in a text, in order, whatever prose or fences surround them. `parse` gives nothing for
 * a candidate that it cannot read. An object that never closes is no candidate.
 */
export function objectsIn(text: string, parse: (candidate: string) => unknown = jsonIn): object[] {
  const found: object[] = [];
  const opening = /\{\s*(?:["'“}]|\w+\s*:)/g;
  let falseStarts = 0;
  for (let start = opening.exec(text); start && falseStarts < MOST_FALSE_STARTS; start = opening.exec(text)) {
    const end = closingOf(text, start.index);
    const object = end === undefined ? undefined : parse(text.slice(start.index, end));
    if (object && end !== undefined) {
      found.push(object);
      opening.lastIndex = end;
    } else {
      falseStarts++;
    }
  }
  return found;
}

/** Each false start may read to the end of the text, so their number bounds the time. */
const MOST_FALSE_STARTS = 200;

function closingOf(text: string, start: number): number | undefined {
  let depth = 0;
  let inString = false;
  for (let at = start; at < text.length; at++) {
    const char = text[at];
    if (char === "\\") at++;
    else if (char === '"') inString = !inString;
    else if (!inString && char === "{") depth++;
    else if (!inString && char === "}" && --depth === 0) return at + 1;
  }
  return undefined;
}

/**
 * Says where `actual` lacks something that `expected` has, or nothing if it has it all. Objects may have more keys;
 * arrays match item by item.
 */
export function subsetMismatch(expected: unknown, actual: unknown, path = "$"): string | undefined {
  return subsetMismatches(expected, actual, isSame, path)[0];
}

/** Every such place, where `same` compares a value that is no object or array with what stands in its place. */
export function subsetMismatches(
  expected: unknown,
  actual: unknown,
  same: (expected: unknown, actual: unknown) => boolean,
  path = "$",
): string[] {
  const differs = () => [`${path} is ${show(actual)}, not ${show(expected)}`];
  if (!isContainer(expected)) return same(expected, actual) ? [] : differs();
  if (!isContainer(actual) || Array.isArray(expected) !== Array.isArray(actual)) return differs();
  if (Array.isArray(expected) && expected.length !== actual.length) return differs();
  return Object.entries(expected).flatMap(([key, value]) => {
    const inner = Array.isArray(expected) ? `${path}[${key}]` : `${path}.${key}`;
    return Object.hasOwn(actual, key) ? subsetMismatches(value, actual[key], same, inner) : `${inner} is missing`;
  });
}

function isSame(expected: unknown, actual: unknown): boolean {
  const areTexts = typeof expected === "string" && typeof actual === "string";
  return areTexts ? expected.normalize() === actual.normalize() : expected === actual;
}

const show = (value: unknown) => clip(JSON.stringify(value) ?? "missing", 80);

/** The same data with its keys in order, so that two writings of it compare as equal. */
export function sortKeys(data: unknown): unknown {
  if (Array.isArray(data)) return data.map(sortKeys);
  if (!isContainer(data)) return data;
  const entries = Object.entries(data).sort(([a], [b]) => (a < b ? -1 : 1));
  return Object.fromEntries(entries.map(([key, value]) => [key, sortKeys(value)]));
}
