import { distance } from "fastest-levenshtein";
import type { Verdict } from "../scorer.js";
import type { Case } from "../suite.js";
import { formatCount } from "../wording.js";
import { closest, type LikenessOptions, likenessCriterion, textsFor, thresholdSchema } from "./graded.js";

/** One minus the Levenshtein distance over the longer length, in characters of the trimmed texts. Case counts. */
export function editSimilarity(
  options: LikenessOptions = {},
): (testCase: Pick<Case, "expected">, output: string) => Verdict {
  return (testCase, output) => {
    const texts = textsFor(options, testCase);
    const scores = texts.map((text) => similarity(output, text));
    return closest("Edit similarity", texts, scores, options.threshold ?? THRESHOLD, output);
  };
}

const THRESHOLD = 0.8;

export const editSimilarityCriterion = likenessCriterion(
  "The reply is few enough single-character edits away from a text.",
  { threshold: thresholdSchema(THRESHOLD) },
  (options) => ({ scorer: editSimilarity(options) }),
);

/** The time grows with the product of the lengths. */
const LONGEST = 50_000;

function similarity(output: string, text: string): number {
  // The library counts UTF-16 units, to which an emoji is two, so each character is given a single unit.
  const units = new Map<string, string>();
  const [a = "", b = ""] = [output, text].map((whole) =>
    whole
      .trim()
      .replaceAll("\r\n", "\n")
      .normalize()
      .replace(/./gsu, (char) => {
        if (!units.has(char)) units.set(char, String.fromCharCode(units.size));
        return units.get(char) as string;
      }),
  );
  if (a === b) return 1;
  if (a.length * b.length > LONGEST ** 2) {
    throw new Error(`edit_similarity compares texts of up to ${formatCount(LONGEST)} characters each. Try token_f1.`);
  }
  return 1 - distance(a, b) / Math.max(a.length, b.length);
}
