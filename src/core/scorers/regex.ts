import { fromPython } from "../regex/python-pattern.js";
import { search } from "../regex/timed-search.js";
import type { Score } from "../scorer.js";
import { defineCriterion } from "./criterion.js";
import { listOf, texts } from "./text-values.js";
import { fail } from "./verdict.js";

/** The pattern occurs somewhere in the output. Text is read as Python reads it; a `RegExp` is used as it is. */
export function regex(...patterns: (string | RegExp)[]): (testCase: unknown, output: string) => Promise<Score> {
  const compiled = patterns.map((pattern) => (typeof pattern === "string" ? fromPython(pattern) : pattern));
  return async (_case, output) => {
    const found = await Promise.all(compiled.map((pattern) => search(pattern, output.normalize())));
    const missing = patterns.filter((_, at) => !found[at]).map((p) => (typeof p === "string" ? `/${p}/` : p));
    return missing.length === 0 ? 1 : fail(`Does not match ${missing.join(", ")}`);
  };
}

export const regexCriterion = defineCriterion({
  schema: texts("Each pattern must occur somewhere in the reply. Python syntax; start with (?i) to ignore case."),
  build(value) {
    const patterns = listOf(value).filter((pattern) => pattern !== "");
    return patterns.length > 0 ? { scorer: regex(...patterns) } : undefined;
  },
});
