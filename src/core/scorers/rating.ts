import { askJudge, materialOf, readNumber } from "../judge/ask-judge.js";
import { isContainer } from "../loose-json.js";
import type { Check, Verdict } from "../scorer.js";
import { reaches } from "./verdict.js";

/** What a rater is asked, and how its grades become a score. */
export interface Rating {
  instructions: string;
  dimensions: Dimension[];
  /** From 0 to 1. */
  threshold: number;
  /** The one dimension that is the score, in place of the mean of all. */
  scoreBy?: string;
}

export interface Dimension {
  /** As `dimensionName` writes it. */
  name: string;
  description?: string;
  scale: Scale;
}

export type Scale = readonly [worst: number, best: number];

export const DEFAULT_THRESHOLD = 0.6;

/** The run's rater grades each dimension; the score and the pass are worked out here, never taken from the rater. */
export function ratingCheck(rating: Rating): Check {
  const grades = rating.dimensions.map(({ name, description, scale: [worst, best] }) => {
    const range = `from ${worst} (worst) to ${best} (best)`;
    return [name, { type: "number", description: description ? `${range}. ${description}` : range }];
  });
  const reasoning = { type: "string", description: "a few sentences, written before you grade" };
  const fields = Object.fromEntries([["reasoning", reasoning], ...grades]);
  const read = (json: Record<string, unknown>) => readGrades(json, rating);
  return {
    name: "rating",
    definition: rating,
    graders: [{ role: "judge" }],
    scorer: (testCase, output, context) =>
      askJudge(context, { instructions: rating.instructions, material: materialOf(testCase, output), fields, read }),
  };
}

/** The score and the pass that follow from grades between 0 and 1. Good style cannot rescue a wrong answer. */
export function verdictOf(
  dimensions: Record<string, number>,
  { threshold, scoreBy }: Pick<Rating, "threshold" | "scoreBy">,
): Verdict & { score: number; pass: boolean } {
  const grades = Object.entries(dimensions);
  const counted = grades.filter(([name]) => scoreBy === undefined || name === scoreBy);
  const score = counted.reduce((sum, [, grade]) => sum + grade, 0) / counted.length;
  const required = [["score", score] as const, ...grades.filter(([name]) => isCorrectness(name))];
  const short = required.find(([, grade]) => !reaches(grade, threshold));
  const reason = short && `The ${short[0]} is ${Number(short[1].toFixed(3))}, and a pass needs ${threshold}.`;
  return { score, pass: !short, reason, dimensions };
}

export function isCorrectness(name: string): boolean {
  return /(^|_)(correct(ness)?|accura(cy|te))(_|$)/.test(name);
}

/** "Best Practices" and "best-practices" are both `best_practices`. */
export function dimensionName(text: string): string {
  return (text.toLowerCase().match(/[\p{L}\p{M}\p{N}]+/gu) ?? []).join("_");
}

function readGrades(json: Record<string, unknown>, rating: Rating): Verdict | undefined {
  // Some raters gather their grades under a key such as "scores".
  const given = [json, ...Object.values(json).filter(isContainer)].flatMap((object) => Object.entries(object));
  const dimensions: [string, number][] = [];
  for (const { name, scale } of rating.dimensions) {
    const [worst, best] = scale;
    const grade = readGrade(given.find(([key]) => dimensionName(key) === name)?.[1], best);
    if (grade === undefined || grade < worst || grade > best) return undefined;
    dimensions.push([name, (grade - worst) / (best - worst)]);
  }
  const verdict = verdictOf(Object.fromEntries(dimensions), rating);
  const said = json.reasoning ?? json.reason ?? json.explanation;
  return { ...verdict, reason: [verdict.reason, typeof said === "string" && said].filter(Boolean).join(" ") };
}

/** `8`, `"8"`, `"8/10"` or `{"score": 8}`. */
function readGrade(value: unknown, best: number): number | undefined {
  if (isContainer(value)) return readGrade(value.score ?? value.grade ?? value.rating, best);
  return readNumber(typeof value === "string" ? value.replace(new RegExp(`/\\s*${best}\\s*$`), "") : value);
}
