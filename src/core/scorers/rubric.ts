import { type Static, Type } from "@sinclair/typebox";
import { judging, materialOf, REASON } from "../judge/ask-judge.js";
import { conversationIn } from "../judge/conversation.js";
import { readPassOrScore } from "../judge/read-score.js";
import type { Scorer } from "../scorer.js";
import { defineCriterion } from "./criterion.js";

export interface RubricOptions {
  /** Ask for a score from 0 to 1, and pass only when it reaches this. Without it the verdict is pass or fail. */
  threshold?: number;
  /** A judge for this rubric alone. */
  rater?: string;
}

/** A model decides whether the output meets a requirement written in plain words. */
export function rubric(text: string, { threshold, rater }: RubricOptions = {}): Scorer {
  const range = (threshold ?? 0) > 1 ? "on the scale that the requirement states" : "from 0 to 1";
  return judging(rater, (testCase, output, reply) => {
    const CONVERSATION = conversationIn(reply);
    const { RESPONSE, ...asked } = materialOf(testCase, output);
    return {
      instructions: `You review one response against a requirement. Judge by the requirement alone, and strictly: it is met only if every part of it is.${CONVERSATION ? WITH_CONVERSATION : ""}\n\nRequirement:\n${text}`,
      material: { ...asked, CONVERSATION, RESPONSE },
      fields: {
        reason: REASON,
        pass: { type: "boolean", description: "whether the requirement is met" },
        ...(threshold === undefined ? {} : { score: { type: "number", description: `how well, ${range}` } }),
      },
      read: (json) => readPassOrScore(json, threshold, threshold === undefined ? text : ""),
    };
  });
}

const WITH_CONVERSATION =
  " The conversation that led to the response is part of it: all that the assistant said, the tools that it called, and what they returned.";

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

/** Rubrics by name, each a scorer of its own. A `threshold` or `rater` beside the names is for them all. */
export type NamedRubrics = Record<string, Static<typeof rubricCriterion.schema> | number | null>;

/** For editors. A file's reader takes the names apart, and checks each as one rubric. */
export const rubricsSchema: typeof rubricCriterion.schema = {
  ...rubricCriterion.schema,
  description: `${rubricCriterion.schema.description} Several, by name, are scored apart.`,
  required: undefined,
  additionalProperties: { ...rubricCriterion.schema, type: ["string", "object", "null"] },
};
