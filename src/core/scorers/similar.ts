import { Type } from "@sinclair/typebox";
import { distance } from "fastest-levenshtein";
import { readNumber } from "../judge/read-score.js";
import { asking, type Grader, type Scorer, type Verdict } from "../scorer.js";
import type { Case } from "../suite.js";
import { fold, plainTypography } from "../typography.js";
import { formatCount, quote } from "../wording.js";
import { defineCriterion, expectedOf, graded, listOf, thresholdSchema } from "./criterion.js";

/** The options of a scorer that measures how close the output is to a text. */
export interface LikenessOptions {
  /** One text, or several of which the closest counts. The case's `expected` when absent. */
  text?: string | string[];
  threshold?: number;
}

export interface SimilarOptions extends LikenessOptions {
  /** An embedding model for this check alone. */
  model?: string;
}

/** The cosine of the output's embedding with a text's. A negative cosine counts as 0. */
export function similar(options: SimilarOptions = {}): Scorer {
  const embedder: Grader = { role: "embedder", model: options.model };
  const onePerText = [options.text ?? ""].flat().map(() => embedder);
  return asking(onePerText, async (testCase, output, context) => {
    const texts = textsFor(options, testCase);
    const cosineWith = async (text: string) => {
      // Embedding APIs refuse empty text, and an empty reply is a wrong answer, not an error.
      if (output.trim() === "") return 0;
      const messages = [output, text].map((content) => ({ role: "user" as const, content }));
      const reply = await context.ask(embedder, { messages });
      const cosine = readNumber(reply.output);
      if (cosine === undefined) throw new Error(`The embedding model gave no cosine, but ${quote(reply.output)}.`);
      return Math.min(Math.max(cosine, 0), 1);
    };
    const scores: number[] = [];
    for (const text of texts) scores.push(await cosineWith(text));
    return closest("Similarity", texts, scores, options.threshold ?? THRESHOLD, output);
  });
}

const THRESHOLD = 0.75;

export const similarCriterion = likenessCriterion<SimilarOptions>(
  "The reply means much the same as a text, by the cosine of their embeddings. Costs one more call per text.",
  THRESHOLD,
  similar,
  { model: { type: "string", description: "An embedding model for this check alone." } },
);

/** The harmonic mean of precision and recall over words, ignoring order, letter case and punctuation. */
export function tokenF1(options: LikenessOptions = {}): TextMeasure {
  return (testCase, output) => {
    const texts = textsFor(options, testCase);
    const given = tokensOf(output);
    const scores = texts.map((text) => f1(given, tokensOf(text)));
    return closest("Token F1", texts, scores, options.threshold ?? F1_THRESHOLD, output);
  };
}

type TextMeasure = (testCase: Pick<Case, "expected">, output: string) => Verdict;

const F1_THRESHOLD = 0.8;

export const tokenF1Criterion = likenessCriterion(
  "The reply shares enough of its words with a text (token F1).",
  F1_THRESHOLD,
  tokenF1,
);

const UNSPACED = String.raw`[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Thai}\p{sc=Lao}\p{sc=Khmer}\p{sc=Myanmar}]`;
let token: RegExp | undefined;

/** A number keeps its sign and decimals. In scripts without spaces, each character counts as a word. */
function tokensOf(text: string): string[] {
  token ??= new RegExp(
    String.raw`${UNSPACED}|(?:(?<![\p{L}\p{N}-])-(?=\d))?(?:(?!${UNSPACED})[\p{L}\p{N}\p{M}]|(?<=\d)[.,](?=\d))+`,
    "gu",
  );
  const plain = fold(plainTypography(text)).replace(/'|(?<=\d),(?=\d{3}\b)/g, "");
  return plain.match(token) ?? plain.match(/\S/gu) ?? [];
}

function f1(given: string[], wanted: string[]): number {
  if (given.length + wanted.length === 0) return 1;
  const left = new Map<string, number>();
  for (const word of wanted) left.set(word, (left.get(word) ?? 0) + 1);
  let shared = 0;
  for (const word of given) {
    const count = left.get(word) ?? 0;
    if (count > 0) shared++;
    left.set(word, count - 1);
  }
  return (2 * shared) / (given.length + wanted.length);
}

/** One minus the Levenshtein distance over the longer length, in characters of the trimmed texts. Case counts. */
export function editSimilarity(options: LikenessOptions = {}): TextMeasure {
  return (testCase, output) => {
    const texts = textsFor(options, testCase);
    const scores = texts.map((text) => similarity(output, text));
    return closest("Edit similarity", texts, scores, options.threshold ?? EDIT_THRESHOLD, output);
  };
}

const EDIT_THRESHOLD = 0.8;

export const editSimilarityCriterion = likenessCriterion(
  "The reply is few enough single-character edits away from a text.",
  EDIT_THRESHOLD,
  editSimilarity,
);

/** The time grows with the product of the lengths. */
const LONGEST = 50_000;

function similarity(output: string, text: string): number {
  // The library counts UTF-16 units, to which an emoji is two, so each character is given a single unit.
  const units = new Map<string, string>();
  const [a = "", b = ""] = [output, text].map((whole) =>
    whole
      .trim()
      .replaceAll("\r\n", "\n")
      .normalize()
      .replace(/./gsu, (char) => {
        if (!units.has(char)) units.set(char, String.fromCharCode(units.size));
        return units.get(char) as string;
      }),
  );
  if (a === b) return 1;
  if (a.length * b.length > LONGEST ** 2) {
    throw new Error(`edit_similarity compares texts of up to ${formatCount(LONGEST)} characters each. Try token_f1.`);
  }
  return 1 - distance(a, b) / Math.max(a.length, b.length);
}

function textsFor({ text }: LikenessOptions, testCase: Pick<Case, "expected">): string[] {
  return expectedOf({ expected: text ?? testCase.expected });
}

/** Grades the output by the closest of the texts, given the score of each. */
function closest(measure: string, texts: string[], scores: number[], threshold: number, output: string) {
  const best = Math.max(...scores);
  const found = `got ${quote(output.trim())} for ${quote(texts[scores.indexOf(best)] ?? "")}`;
  return graded(measure, best, threshold, found);
}

/** A criterion that takes a text, several, a threshold alone, `true`, or the options. */
function likenessCriterion<Options extends LikenessOptions>(
  description: string,
  threshold: number,
  scorerFor: (options: Options | LikenessOptions) => Scorer,
  properties?: Record<string, object>,
) {
  const text = { type: ["string", "array"], items: { type: "string" }, minItems: 1 };
  return defineCriterion({
    schema: Type.Unsafe<boolean | number | string | string[] | Options>({
      ...text,
      description: `${description} Give the text; or true or a threshold, to compare with "expected"; or { text, threshold }.`,
      type: ["boolean", "number", "string", "array", "object"],
      minimum: 0,
      maximum: 1,
      properties: {
        text: { ...text, description: "The text, or several of which the closest counts." },
        threshold: thresholdSchema(threshold),
        ...properties,
      },
      additionalProperties: false,
    }),
    build(value) {
      if (value === false) return undefined;
      const given = typeof value === "string" || Array.isArray(value) ? { text: listOf(value) } : value;
      const options: LikenessOptions = given === true ? {} : typeof given === "number" ? { threshold: given } : given;
      return { scorer: scorerFor(options), needsExpected: options.text === undefined };
    },
  });
}
