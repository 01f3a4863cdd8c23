import { askedScale, isNumericAnswer } from "../../core/answers/quantities.js";
import { UsageError } from "../../core/errors.js";
import type { Check, Scorer } from "../../core/scorer.js";
import { numericClose } from "../../core/scorers/numeric-close.js";
import { isCorrectness, type Rating } from "../../core/scorers/rating.js";
import { builtInTemplate, CORRECTNESS } from "../templates/built-in-templates.js";
import type { Benchmark, PublishedFile } from "./benchmark.js";
import { MMLU_CHECKSUMS } from "./mmlu-checksums.js";
import { PULZE_CHECKSUMS } from "./pulze-checksums.js";
import type { Question, Row } from "./question.js";

const PULZE_COMMIT = "https://raw.githubusercontent.com/pulzeai-oss/evals/6bf00f506aab8eb11b567162808e8de027b66412";

const gsm8k: Benchmark = {
  id: "gsm8k",
  title: "GSM8K",
  description: "Grade-school maths problems, scored 1 or 0 by the final number with no rater.",
  folder: "gsm8k",
  // The upstream folder also holds the training set and models' solutions.
  data: ["data/*test.jsonl"],
  published: [
    {
      subject: "test",
      path: "gsm8k/data/test.jsonl",
      url: "https://raw.githubusercontent.com/openai/grade-school-math/3101c7d5072418e28b9008a6636bde82a006892c/grade_school_math/data/test.jsonl",
      sha256: "3730d312f6e3440559ace48831e51066acaca737f6eabec99bccb9e4b3c39d14",
    },
  ],
  licence: "MIT (Cobbe et al., OpenAI)",
  unrated: true,
  replaceable: true,
};

const mmlu: Benchmark = {
  id: "mmlu",
  title: "MMLU",
  description: "Multiple-choice questions from school level to professional, scored 1 or 0 with no rater.",
  folder: "mmlu",
  data: ["data/*.jsonl"],
  published: pulzeFiles("mmlu/data/mmlu_", MMLU_CHECKSUMS),
  licence: "MIT (Hendrycks et al.), in Pulze's JSONL form (Apache-2.0)",
  unrated: true,
};

const pulze: Benchmark = {
  id: "pulze",
  aliases: ["pulze-v0.1"],
  title: "Pulze-v0.1",
  description: "Everyday writing, coding and reasoning tasks, rated by a template.",
  folder: "pulze-v0.1",
  data: ["data/*.jsonl"],
  published: pulzeFiles("pulze-v0.1/data/pulze-v0.1_", PULZE_CHECKSUMS),
  licence: "Apache-2.0, as part of Pulze's repository",
};

/** Pulze has not published this one, so two of its subjects are taken from the benchmarks that they came from. */
const marketing: Benchmark = {
  id: "marketing",
  title: "Marketing",
  description:
    "Marketing tasks, rated on strategy, creativity, practicality and audience, and MMLU's marketing questions.",
  folder: "marketing",
  data: ["*.jsonl", "data/*.jsonl"],
  published: [
    ...pulze.published.filter(({ subject }) => subject === "writing_marketing_materials"),
    ...mmlu.published.filter(({ subject }) => subject === "marketing"),
  ],
  licence: `writing_marketing_materials: ${pulze.licence}. marketing: ${mmlu.licence}`,
  unpublished: ["Ulta Beauty"],
  subjectOf: (_row, fileSubject) => fileSubject,
  template: builtInTemplate("Strategy, creativity, practicality and audience.", {
    strategy: "Whether a sound marketing idea, tied to the goal, lies behind it.",
    creativity: "How fresh and memorable it is.",
    practicality: "Whether a team could use it as it stands.",
    audience: "How well it speaks to the people that it is meant for.",
  }),
};

const SUBJECT = "financial_analysis";

const financeBench: Benchmark = {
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

/** In the order of their names. */
export const BUILT_IN_BENCHMARKS = [financeBench, gsm8k, marketing, mmlu, pulze];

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
  const scale = answer.includes("%") ? undefined : askedScale(text);
  const definition = { value: answer, relative: 0.01, tolerance, scale };
  const close = numericClose(definition);
  // The evidence names units of its own, which must not be taken for those that the question asks for.
  const scorer: Scorer = (testCase, output) => close({ ...testCase, input: text }, output);
  return [{ name: "numeric_close", definition, weight: 0, scorer }];
}

/** One file of Pulze's repository for each subject, named by a common prefix and the subject. */
function pulzeFiles(prefix: string, checksums: Record<string, string>): PublishedFile[] {
  return Object.entries(checksums).map(([subject, sha256]) => {
    const path = `${prefix}${subject}.jsonl`;
    return { subject, path, url: `${PULZE_COMMIT}/${path}`, sha256 };
  });
}
