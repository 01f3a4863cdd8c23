import { isContainer } from "./loose-json.js";
import { clip } from "./wording.js";

/**
 * Says where `actual` lacks something that `expected` has, or nothing if it has it all. Objects may have more keys;
 * arrays match item by item.
 */
export function subsetMismatch(expected: unknown, actual: unknown, path = "$"): string | undefined {
  const differs = () => `${path} is ${show(actual)}, not ${show(expected)}`;
  if (typeof expected === "string" && typeof actual === "string") {
    return expected.normalize() === actual.normalize() ? undefined : differs();
  }
  if (!isContainer(expected)) return expected === actual ? undefined : differs();
  if (!isContainer(actual) || Array.isArray(expected) !== Array.isArray(actual)) return differs();
  if (Array.isArray(expected) && expected.length !== actual.length) return differs();
  for (const [key, value] of Object.entries(expected)) {
    const inner = Array.isArray(expected) ? `${path}[${key}]` : `${path}.${key}`;
    const mismatch = Object.hasOwn(actual, key) ? subsetMismatch(value, actual[key], inner) : `${inner} is missing`;
    if (mismatch) return mismatch;
  }
  return undefined;
}

const show = (value: unknown) => clip(JSON.stringify(value) ?? "missing", 80);
