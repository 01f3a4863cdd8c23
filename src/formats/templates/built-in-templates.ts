import { DEFAULT_THRESHOLD } from "../../core/scorers/rating.js";
import { DEFAULT_TEMPLATE, type Template } from "./template.js";

export const CORRECTNESS = "Whether its facts and its final answer are right. A wrong or missing answer gets 0 to 2.";
const COMPLETENESS = "Whether it does everything that was asked.";
const RELEVANCE = "Whether it keeps to the request.";

const AGAINST_EXPECTED =
  "You grade one response to a prompt. Where an expected answer is given, take it as right. The response may word it " +
  "differently or add true detail, and a figure within 1% of the expected one counts as the same. For a task with many " +
  "good answers, the expected answer shows the standard to meet, not the words to use.";

export const PULZE_DIMENSIONS = {
  relevance: RELEVANCE,
  correctness: CORRECTNESS,
  clarity: "How easy it is to read and follow.",
  completeness: COMPLETENESS,
  conciseness: "Whether it is free of padding and repetition.",
  appropriateness: "Whether its tone suits the request, with nothing harmful or unfair in it.",
  helpfulness: "How much further it gets the person who asked.",
};

export const BUILT_IN_TEMPLATES: Template[] = [
  builtInTemplate("Whether the answer is right, complete and to the point.", {
    correctness: CORRECTNESS,
    completeness: COMPLETENESS,
    relevance: RELEVANCE,
  }),
  {
    ...builtInTemplate("The seven dimensions of Pulze Evals.", PULZE_DIMENSIONS),
    name: "pulze_multi_dimensional_evaluation",
  },
];

/** A `default` template whose dimensions, given with their descriptions, are graded from 0 to 10. */
export function builtInTemplate(description: string, dimensions: Record<string, string>): Template {
  return {
    name: DEFAULT_TEMPLATE,
    description,
    rating: {
      instructions: `${AGAINST_EXPECTED} Grade each dimension on its own, from 0 to 10.`,
      dimensions: Object.entries(dimensions).map(([name, description]) => ({ name, description, scale: [0, 10] })),
      threshold: DEFAULT_THRESHOLD,
    },
  };
}
