import { UsageError } from "../../core/errors.js";
import type { Check } from "../../core/scorer.js";
import { askedScale, isNumericAnswer, numericClose } from "../../core/scorers/numeric-close.js";
import { isCorrectness, type Rating } from "../../core/scorers/rating.js";
import { builtInTemplate, CORRECTNESS } from "../templates/built-in-templates.js";
import type { Benchmark, Row } from "./benchmark.js";
import type { Question } from "./question.js";

const SUBJECT = "financial_analysis";

export const financeBench: Benchmark = {
  id: "financebench",
  title: "FinanceBench",
  description: "Questions on company filings, asked with their evidence and rated for correctness.",
  folder: "financebench",
  // The upstream folder also holds a list of documents, which are not questions.
  data: ["data/financebench_open_source.jsonl"],
  published: [
    {
      subject: SUBJECT,
      path: "financebench/data/financebench_open_source.jsonl",
      url: "https://raw.githubusercontent.com/patronus-ai/financebench/cc39aeb4afdf33909ee1412188bf89035950c2eb/data/financebench_open_source.jsonl",
      sha256: "a5a2aa673e573e55675fc3c0f9aa38c1cf59d2abc91edb077534f71f10a71877",
    },
  ],
  licence: "CC BY-NC 4.0 (Patronus AI): not for commercial use",
  subjectOf: () => SUBJECT,
  contextOf: evidenceOf,
  template: builtInTemplate("Whether the answer agrees with the expected one.", { correctness: CORRECTNESS }),
  adaptRating: byCorrectness,
  extraChecks: numberCheck,
};

function evidenceOf({ evidence, context }: Row): string {
  const passages = [evidence ?? context].flat().map((item) => {
    const { evidence_text: text = item, doc_name: source } = Object(item) as Row;
    if (typeof text !== "string") throw new UsageError('This row has no "evidence" with an "evidence_text".');
    return typeof source === "string" ? `From ${source}:\n${text}` : text;
  });
  return passages.join("\n\n");
}

/** Another template's dimensions are stored, and the score is still correctness alone. */
function byCorrectness(rating: Rating): Rating {
  const rated = rating.dimensions.find(({ name }) => isCorrectness(name));
  if (rated) return { ...rating, scoreBy: rated.name };
  const added = { name: "correctness", description: CORRECTNESS, scale: rating.dimensions[0]?.scale ?? [0, 10] };
  return { ...rating, dimensions: [...rating.dimensions, added], scoreBy: added.name };
}

function numberCheck({ text, answer }: Question): Check[] {
  if (typeof answer !== "string" || !isNumericAnswer(answer)) return [];
  // The keys are rounded, and padded with zeros: "$1577.00" stands for anything that rounds to 1577.
  const decimals = /\.(\d*[1-9])/.exec(answer)?.[1]?.length ?? 0;
  const asked = /\b(one|two) decimal/i.exec(text)?.[1]?.toLowerCase();
  const tolerance = 0.5 / 10 ** Math.max(decimals, asked === "two" ? 2 : asked ? 1 : 0);
  const definition = {
    value: answer,
    relative: 0.01,
    tolerance,
    scale: answer.includes("%") ? undefined : askedScale(text),
  };
  const scorer = numericClose(definition);
  // The evidence names units of its own, which must not be taken for those that the question asks for.
  return [
    {
      name: "numeric_close",
      definition,
      weight: 0,
      scorer: (testCase, output) => scorer({ ...testCase, input: text }, output),
    },
  ];
}
