import { readNumber } from "../judge/read-score.js";
import { asking, type Grader, type Scorer } from "../scorer.js";
import { quote } from "../wording.js";
import { closest, type LikenessOptions, likenessCriterion, textsFor, thresholdSchema } from "./graded.js";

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
  {
    threshold: thresholdSchema(THRESHOLD),
    model: { type: "string", description: "An embedding model for this check alone." },
  },
  (options) => ({ scorer: similar(options) }),
);
