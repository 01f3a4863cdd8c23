import { Type } from "@sinclair/typebox";
import { marked } from "../answers/marks.js";
import type { Choices } from "../answers/option-mentions.js";
import { findChoice } from "../answers/read-choice.js";
import { UsageError } from "../errors.js";
import type { Verdict } from "../scorer.js";
import type { Case } from "../suite.js";
import { plural, quote } from "../wording.js";
import { defineCriterion } from "./criterion.js";

export interface ChoiceSpec {
  options: readonly (string | number)[];
  /** The label of the right option, or its exact text. */
  answer: string | number;
  /** A, B, C… when absent. */
  labels?: readonly (string | number)[];
}

/** Passes when the option that the reply finally commits to is the right one. */
export function choice(spec: ChoiceSpec): (testCase: Case, output: string) => Verdict {
  const { options, labels, right } = choicesOf(spec);
  const describe = (index: number) => `${labels[index]} (${quote(options[index] ?? "")})`;

  return (testCase, output) => {
    const { option: chosen, at } = findChoice(output, { options, labels }, testCase.input) ?? {};
    // Some published questions list the right option twice.
    if (chosen !== undefined && options[chosen] === options[right]) {
      return marked({ score: 1, reason: `Read ${describe(chosen)} as the reply's choice` }, output, at);
    }
    const read = chosen === undefined ? "commits to no single option" : `chose ${describe(chosen)}`;
    return marked({ score: 0, reason: `The reply ${read}; expected ${describe(right)}` }, output, at);
  };
}

/** For `classify`, whose classes are then the options' texts. */
export function optionReader(spec: ChoiceSpec) {
  const { options, labels, right } = choicesOf(spec);
  const read = (reply: string, question: string) => {
    const chosen = findChoice(reply, { options, labels }, question);
    return chosen ? [{ name: options[chosen.option] as string, at: chosen.at }] : [];
  };
  return { keys: [options[right]], read };
}

const textOrNumber = (description: string) => Type.Union([Type.String(), Type.Number()], { description });

export const choiceCriterion = defineCriterion({
  schema: Type.Object(
    {
      options: Type.Array(textOrNumber("The text of an option, without its label."), {
        minItems: 2,
        description: "The options, in the order that the prompt lists them.",
      }),
      answer: textOrNumber('The label of the right option, such as "B", or its exact text.'),
      labels: Type.Optional(
        Type.Array(textOrNumber("A label, as the prompt shows it."), {
          description: "One label for each option. A, B, C… by default.",
        }),
      ),
    },
    {
      additionalProperties: false,
      description: "The reply finally commits to the right option of a multiple-choice question.",
    },
  ),
  build: (spec) => ({ scorer: choice(spec) }),
});

const LETTERS = [..."ABCDEFGHIJKLMNOPQRSTUVWXYZ"];

function labelsOf({ options, labels }: ChoiceSpec): string[] {
  if (!labels) {
    if (options.length > LETTERS.length) throw new UsageError(`choice needs "labels" for more than 26 options`);
    return LETTERS.slice(0, options.length);
  }
  if (labels.length !== options.length) {
    throw new UsageError(`choice has ${plural(options.length, "option")} but ${plural(labels.length, "label")}`);
  }
  const names = labels.map((label) => String(label).trim());
  if (names.includes("") || new Set(names).size < names.length) {
    throw new UsageError("choice needs a different, non-empty label for each option");
  }
  return names;
}

function choicesOf(spec: ChoiceSpec): Choices & { right: number } {
  const [options, labels, answer] = [spec.options.map(String), labelsOf(spec), String(spec.answer)];
  let right = labels.indexOf(answer);
  if (right < 0) right = options.indexOf(answer);
  if (right < 0) right = labels.findIndex((label) => label.toLowerCase() === answer.trim().toLowerCase());
  if (right >= 0) return { options, labels, right };
  throw new UsageError(
    `The answer ${quote(answer)} names no option. Use one of ${labels.join(", ")}, or the exact text of an option`,
  );
}
