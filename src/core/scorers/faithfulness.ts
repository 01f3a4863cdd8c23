import { Type } from "@sinclair/typebox";
import { askJudge, materialOf } from "../judge/ask-judge.js";
import { asking, type Scorer, type Verdict } from "../scorer.js";
import { quote } from "../wording.js";
import { defineCriterion } from "./criterion.js";
import { graded, thresholdSchema } from "./graded.js";
import { readPassOrScore } from "./rubric.js";

export interface FaithfulnessOptions {
  threshold?: number;
  /** A judge for this check alone. */
  rater?: string;
}

/** The share of the output's claims that a judge finds support for in the context which the system returned. */
export function faithfulness({ threshold = 1, rater }: FaithfulnessOptions = {}): Scorer {
  return asking([{ role: "judge", model: rater }], (testCase, output, context) => {
    const documents = context.reply.context?.map(({ text }, at) => `[${at + 1}] ${text}`);
    if (!documents?.length)
      throw new Error("faithfulness needs the system to return { output, context }, and it gave none.");
    // The expected answer is withheld, or the judge might take it for a source.
    const { EARLIER_TURNS, PROMPT, RESPONSE } = materialOf(testCase, output);
    return askJudge(context, {
      rater,
      instructions: INSTRUCTIONS,
      material: { EARLIER_TURNS, PROMPT, CONTEXT: documents.join("\n\n"), RESPONSE },
      fields: { claims: CLAIMS },
      read: ({ claims }) => readClaims(claims, threshold),
    });
  });
}

export const faithfulnessCriterion = defineCriterion({
  schema: Type.Unsafe<boolean | number | FaithfulnessOptions>({
    ...thresholdSchema(1),
    description:
      "The reply's claims must be supported by the context that your system returns. Costs one more call per case.",
    type: ["boolean", "number", "object"],
    properties: {
      threshold: thresholdSchema(1),
      rater: { type: "string", description: "A judge for this check alone." },
    },
    additionalProperties: false,
  }),
  build(value) {
    if (value === false) return undefined;
    const options: FaithfulnessOptions = value === true ? {} : typeof value === "number" ? { threshold: value } : value;
    return { scorer: faithfulness(options) };
  },
});

const INSTRUCTIONS =
  "You check whether a response keeps to its sources. List each factual claim that RESPONSE makes. A claim is " +
  "supported only if CONTEXT states it or it follows directly from CONTEXT; what you know yourself does not count. " +
  "Greetings, questions and admissions of not knowing are not claims.";

const CLAIMS = {
  type: "array",
  description: 'one { "claim": a short sentence, "supported": true or false } for each claim of RESPONSE',
  items: {
    type: "object",
    properties: { claim: { type: "string" }, supported: { type: "boolean" } },
    required: ["claim", "supported"],
    additionalProperties: false,
  },
};

function readClaims(claims: unknown, threshold: number): Verdict | undefined {
  if (!Array.isArray(claims)) return undefined;
  if (claims.length === 0) return { score: 1, reason: "The judge found no factual claim in the reply" };
  const unsupported: string[] = [];
  for (const item of claims) {
    const { claim, supported } = Object(item) as Record<string, unknown>;
    const verdict = readPassOrScore({ pass: supported });
    if (!verdict) return undefined;
    if (!verdict.pass) unsupported.push(quote(String(claim)));
  }
  const share = (claims.length - unsupported.length) / claims.length;
  return graded("Faithfulness", share, threshold, `the context does not support ${unsupported.join(", ")}`);
}
