import type { Check } from "../../core/scorer.js";
import { choice } from "../../core/scorers/choice.js";
import { ratingCheck } from "../../core/scorers/rating.js";
import type { Case } from "../../core/suite.js";
import { fillPrompt, type Template } from "../templates/template.js";
import type { Benchmark } from "./benchmark.js";
import { askMultipleChoice } from "./multiple-choice.js";
import type { Question } from "./question.js";

export type CaseMaker = (question: Question, id: string) => Case;

/**
 * Makes cases of a benchmark's questions. A multiple-choice question has a key, so `choice` alone decides it and it is
 * worded the same under any template; with `rateChoices` a rating is recorded beside that.
 */
export function caseMaker(
  benchmark: Pick<Benchmark, "adaptRating" | "extraChecks">,
  template: Template | undefined,
  rateChoices = false,
): CaseMaker {
  const rated = template ? [ratingCheck(benchmark.adaptRating?.(template.rating) ?? template.rating)] : [];
  const beside = rateChoices ? rated.map((check) => ({ ...check, weight: 0 })) : [];
  return (question, id) => {
    const { subject, text, context, options, answer: expected } = question;
    if (options) {
      const input = fillPrompt({}, askMultipleChoice(text, options), context);
      return { id, subject, input, expected, checks: [choiceCheck(options, expected as string), ...beside] };
    }
    const checks = [...rated, ...(benchmark.extraChecks?.(question) ?? [])];
    return {
      id,
      subject,
      input: fillPrompt(template ?? {}, text, context),
      system: template?.system,
      expected,
      checks,
    };
  };
}

function choiceCheck(options: string[], answer: string): Check {
  // A few published questions list the right option twice. A benchmark goes by its key, so that scores compare.
  const key = answer.charCodeAt(0) - "A".charCodeAt(0);
  const distinct = options.map((option, at) =>
    at !== key && option === options[key] ? `${option} (repeated)` : option,
  );
  const definition = { options: distinct, answer };
  // Built when it is used, since most passes over the cases only count or hash them.
  return { name: "choice", definition, scorer: (testCase, output) => choice(definition)(testCase, output) };
}
