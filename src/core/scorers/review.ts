import { Type } from "@sinclair/typebox";
import { plainText } from "../expected/sentence.js";
import { askJudge, materialOf, REASON } from "../judge/ask-judge.js";
import { readPassOrScore } from "../judge/read-score.js";
import { asking } from "../scorer.js";
import { defineCriterion, expectedOf } from "./criterion.js";

/** It gives no score of its own: a row that has it, and that fails nothing else, is stored as waiting. */
export const reviewCriterion = defineCriterion({
  schema: Type.Boolean({
    description: "A person decides. The case runs, and is no pass until a reply is accepted or rejected in the panel.",
  }),
  build: (wanted) => (wanted ? { scorer: () => false } : undefined),
});

/** For an open-ended reply, where the reference is one good answer of many and not the only right one. */
export const asGoodAsCriterion = defineCriterion({
  schema: Type.Boolean({
    description:
      'The reply serves the prompt as well as "expected" does, in any words, and contradicts none of its facts. ' +
      "Any reply but that very text costs a call to the rater.",
  }),
  build: (wanted) => (wanted ? { scorer: asGoodAs, needsExpected: true } : undefined),
});

const asGoodAs = asking(
  [{ role: "judge", otherwise: "accept this reply in the panel, if it is a good one" }],
  (testCase, output, context) => {
    if (output.trim() === "") return { pass: false, reason: "The reply is empty" };
    if (expectedOf(testCase).some((text) => plainText(text) === plainText(output)))
      return { pass: true, reason: "The reply is the reference itself" };
    return askJudge(context, {
      instructions: INSTRUCTIONS,
      material: materialOf(testCase, output),
      fields: {
        reason: REASON,
        pass: { type: "boolean", description: "whether the response is as good as the expected answer" },
      },
      read: readPassOrScore,
    });
  },
);

const INSTRUCTIONS = [
  "You compare a response with an expected answer that a person approved. That answer is one good reply to the prompt, and not the only one.",
  "The response passes if that person would approve it too: it does what the prompt asks as fully, and in a like tone and form. Wording, order, examples and details that the prompt leaves open may all differ.",
  "It fails if it contradicts a fact, an amount or a decision in the expected answer, leaves out something there that the prompt needs, or declines where the expected answer helps, or helps where it declines.",
].join("\n\n");
