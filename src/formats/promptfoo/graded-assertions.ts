import { CaseError, UsageError } from "../../core/errors.js";
import { askJudge, materialOf } from "../../core/judge/ask-judge.js";
import { untidyObjectsIn } from "../../core/judge/untidy-json.js";
import { asText } from "../../core/loose-json.js";
import { readPassOrScore, rubric } from "../../core/scorers/rubric.js";
import { similar } from "../../core/scorers/similar.js";
import { reaches } from "../../core/scorers/verdict.js";
import { quote } from "../../core/wording.js";
import { messagesIn, renderPrompt } from "./chat.js";
import { type Assertion, type AssertionType, type Judge, type Judgement, judgeWith } from "./judgement.js";
import { textIn } from "./text-assertions.js";

const byRubric: AssertionType = {
  grader: "judge",
  build(assertion) {
    const { value, threshold, model, rubricPrompt } = assertion;
    if (rubricPrompt !== undefined) return byOwnPrompt(rubricPrompt, assertion);
    return judgeWith(
      rubric(typeof value === "object" ? asText(value) : textIn(assertion), { threshold, rater: model }),
    );
  },
};

const factuality: AssertionType = {
  grader: "judge",
  build(assertion) {
    const reference = textIn(assertion);
    return ({ testCase, text, context }) =>
      askJudge(context, {
        rater: assertion.model,
        instructions:
          "Compare the facts in a response with the expected answer. The response may say less or more, or say it in other words. It fails only if the two contradict each other.",
        material: materialOf({ ...testCase, expected: reference }, text),
        fields: {
          reason: { type: "string", description: "one or two sentences, written before you decide" },
          pass: { type: "boolean", description: "whether the response is free of contradictions" },
        },
        read: (json) => readPassOrScore(json) as Judgement | undefined,
      });
  },
};

/** The assertions that ask a model. All use our own judge, with promptfoo's rule for passing. */
export const GRADED_ASSERTIONS: Record<string, AssertionType> = {
  "llm-rubric": byRubric,
  "model-graded-closedqa": byRubric,
  factuality,
  "model-graded-factuality": factuality,
  "g-eval": {
    grader: "judge",
    build(assertion) {
      const { threshold = 0.7, model: rater } = assertion;
      const judges = textsIn(assertion).map((text) => judgeWith(rubric(text, { threshold, rater })));
      return async (subject) => {
        const parts = await Promise.all(judges.map((judge) => judge(subject)));
        const score = parts.reduce((sum, part) => sum + (part.score ?? 0), 0) / parts.length;
        return { pass: reaches(score, threshold), score, reason: parts.map(({ reason }) => reason).join("\n") };
      };
    },
  },
  similar: {
    grader: "embedder",
    build: (assertion) =>
      judgeWith(similar({ text: textsIn(assertion), threshold: assertion.threshold, model: assertion.model })),
  },
};

function textsIn(assertion: Assertion): string[] {
  const texts = [assertion.value].flat().map((value) => textIn({ ...assertion, value }));
  if (texts.length === 0) throw new UsageError('The "value" is empty.');
  return texts;
}

/** A `rubricPrompt` is sent as its author wrote it. */
function byOwnPrompt(template: string, { value, threshold, model }: Assertion): Judge {
  return async ({ text, about, context, render }) => {
    const prompt = renderPrompt(template, { ...about.vars, output: text, rubric: asText(value ?? "") }, render);
    const { output } = await context.ask({ role: "judge", model }, { messages: await messagesIn(prompt) });
    const verdict = untidyObjectsIn(output)
      .flatMap((json) => readPassOrScore(json, threshold) ?? [])
      .at(-1);
    if (!verdict) throw new CaseError("scorer", `The judge gave no verdict. It said ${quote(output)}.`);
    return verdict as Judgement;
  };
}
