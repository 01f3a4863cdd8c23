import { Type } from "@sinclair/typebox";
import { askJudge, materialOf, readNumber } from "../judge/ask-judge.js";
import { asking, type Scorer, type Verdict } from "../scorer.js";
import { defineCriterion } from "./criterion.js";
import { reaches } from "./verdict.js";

export interface RubricOptions {
  /** Ask for a score from 0 to 1, and pass only when it reaches this. Without it the verdict is pass or fail. */
  threshold?: number;
  /** A judge for this rubric alone. */
  rater?: string;
}

/** A model decides whether the output meets a requirement written in plain words. */
export function rubric(text: string, { threshold, rater }: RubricOptions = {}): Scorer {
  return asking([{ role: "judge", model: rater }], (testCase, output, context) =>
    askJudge(context, {
      rater,
      instructions: `You review one response against a requirement. Judge by the requirement alone, and strictly: it is met only if every part of it is.\n\nRequirement:\n${text}`,
      material: materialOf(testCase, output),
      fields: {
        reason: { type: "string", description: "one or two sentences, written before you decide" },
        pass: { type: "boolean", description: "whether the requirement is met" },
        ...(threshold === undefined ? {} : { score: { type: "number", description: "how well, from 0 to 1" } }),
      },
      read: (json) => readPassOrScore(json, threshold),
    }),
  );
}

export const rubricCriterion = defineCriterion({
  schema: Type.Unsafe<string | ({ text: string } & RubricOptions)>({
    description: "A requirement in plain words, which the rater model judges. Costs one more call per case.",
    type: ["string", "object"],
    minLength: 1,
    properties: {
      text: { type: "string", minLength: 1, description: "The requirement." },
      threshold: { type: "number", minimum: 0, maximum: 1, description: "The least score from 0 to 1 that passes." },
      rater: { type: "string", description: "A judge for this rubric alone." },
    },
    required: ["text"],
    additionalProperties: false,
  }),
  build(value) {
    const { text, ...options } = typeof value === "string" ? { text: value } : value;
    return { scorer: rubric(text, options) };
  },
});

/** A judge's yes or no, its score from 0 to 1, or both. Nothing, when it gave neither. */
export function readPassOrScore(json: Record<string, unknown>, threshold?: number): Verdict | undefined {
  const word = String(json.pass ?? json.passed ?? json.verdict).toLowerCase();
  const said = /^(true|yes|pass(ed)?)$/.test(word) ? true : /^(false|no|fail(ed)?)$/.test(word) ? false : undefined;
  const number = readNumber(json.score);
  const given = number !== undefined && number >= 0 && number <= 1 ? number : undefined;
  // A 6 may be out of 10 or of 100, and the judge's yes does not say whether it reaches the threshold.
  if (threshold !== undefined && number !== given && said !== false) return undefined;
  const score = given ?? (said === undefined ? undefined : Number(said));
  if (score === undefined) return undefined;
  const pass = threshold === undefined ? (said ?? reaches(score, 0.5)) : said !== false && reaches(score, threshold);
  const reason = json.reason ?? json.reasoning ?? json.explanation;
  return { score, pass, reason: typeof reason === "string" ? reason : undefined };
}
