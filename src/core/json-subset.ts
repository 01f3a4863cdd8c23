import { isContainer } from "./loose-json.js";
import { clip } from "./wording.js";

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
