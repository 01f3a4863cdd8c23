import type { Check } from "../../core/scorer.js";
import { buildCheck } from "../../core/scorers/criteria.js";

/** `buildCheck`, once for each criterion as written: cases repeat one another, and an edit changes few of them. */
export const rememberedCheck: typeof buildCheck = (name, value, resolvePath, readText) => {
  // Only text, numbers and lists of them are quick to compare, and sure to hold no function.
  if (!isPlain(value) && !(Array.isArray(value) && value.every(isPlain)))
    return buildCheck(name, value, resolvePath, readText);
  const key = name + JSON.stringify([value]);
  const known = built.get(key);
  if (known) return known;
  let usesFile = false;
  const resolving = (path: string) => {
    usesFile = true;
    return resolvePath(path);
  };
  const check = buildCheck(name, value, resolving, readText);
  if (built.size === MOST_REMEMBERED) built.clear();
  if (check && !usesFile) built.set(key, check);
  return check;
};

const MOST_REMEMBERED = 50_000;
const built = new Map<string, Check>();

const isPlain = (value: unknown) => typeof value === "string" || typeof value === "number";
