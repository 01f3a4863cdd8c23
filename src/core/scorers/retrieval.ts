import { Type } from "@sinclair/typebox";
import { askJudge, judging, materialOf, REASON } from "../judge/ask-judge.js";
import { readNumber, readYesOrNo } from "../judge/read-score.js";
import { asking, type Scorer, type Verdict } from "../scorer.js";
import type { FlatReply } from "../target.js";
import { clip, listSome, quote } from "../wording.js";
import { defineCriterion, graded, type JudgedOptions, judgedCriterion, listOf, thresholdSchema } from "./criterion.js";

type Ids = string | number | (string | number)[];

export interface RecallOptions {
  threshold?: number;
  /** Count only the first `k` documents. */
  k?: number;
}

/** The share of these documents that is in the context which the system returned. */
export function contextRecall(ids: Ids, { threshold = 1, k }: RecallOptions = {}): Scorer {
  const wanted = [...new Set(listOf(ids).map((id) => id.normalize()))];
  return (_case, _output, { reply: { context } }) => {
    if (!context) throw new Error("context_recall needs the system to return { output, context }, and it gave none.");
    // A system that returns a list of ids has them as the documents' text.
    const found = context.slice(0, k).map(({ id, text }) => (id ?? text).normalize());
    const missing = wanted.filter((id) => !found.includes(id));
    const retrieved = clip(found.map(quote).join(", "), 400) || "nothing";
    const detail = `missing ${missing.map(quote).join(", ")}; retrieved ${retrieved}`;
    return graded(k ? `Recall at ${k}` : "Recall", (wanted.length - missing.length) / wanted.length, threshold, detail);
  };
}

const ids = { type: ["string", "number", "array"], items: { type: ["string", "number"] } };

export const contextRecallCriterion = defineCriterion({
  schema: Type.Unsafe<Ids | ({ ids: Ids } & RecallOptions)>({
    ...ids,
    description: "The ids of documents that must be in the context which your system returns.",
    type: [...ids.type, "object"],
    properties: {
      ids: { ...ids, description: "The ids of the documents." },
      threshold: thresholdSchema(1),
      k: { type: "integer", minimum: 1, description: "Count only the first k documents." },
    },
    required: ["ids"],
    additionalProperties: false,
  }),
  build(value) {
    const { ids, ...options } = typeof value === "object" && !Array.isArray(value) ? value : { ids: value };
    return listOf(ids).length > 0 ? { scorer: contextRecall(ids, options), needsContext: true } : undefined;
  },
});

/** The share of the output's claims that a judge finds support for in the context which the system returned. */
export function faithfulness({ threshold = 1, rater }: JudgedOptions = {}): Scorer {
  return judging(rater, (testCase, output, reply) => {
    const documents = documentsIn(reply, "faithfulness");
    // The expected answer is withheld, or the judge might take it for a source.
    const { EARLIER_TURNS, PROMPT, ATTACHMENTS, RESPONSE } = materialOf(testCase, output);
    return {
      instructions: INSTRUCTIONS,
      material: { EARLIER_TURNS, PROMPT, ATTACHMENTS, CONTEXT: documents.join("\n\n"), RESPONSE },
      fields: { claims: CLAIMS },
      read: ({ claims }) => readClaims(claims, threshold),
    };
  });
}

export const faithfulnessCriterion = judgedCriterion(
  "The reply's claims must be supported by the context that your system returns.",
  1,
  (options) => ({ scorer: faithfulness(options), needsContext: true }),
);

/** The share of the documents that the system returned which a judge finds useful for answering the prompt. */
export function contextPrecision({ threshold = 0.5, rater }: JudgedOptions = {}): Scorer {
  return asking([{ role: "judge", model: rater }], (testCase, _output, context) => {
    // A search that found nothing is a result, where a system that reports no context is a mistake.
    if (context.reply.context?.length === 0) return graded("Precision", 0, threshold, "nothing was retrieved");
    const documents = documentsIn(context.reply, "context_precision");
    // The reply is withheld: the retrieval is judged, not what was made of it.
    const { RESPONSE: _, ...asked } = materialOf(testCase, "");
    return askJudge(context, {
      rater,
      instructions:
        "You check what a search retrieved. Each document in CONTEXT begins with its number in brackets. It is useful only if it holds information that helps to answer PROMPT; being on the same topic is not enough.",
      material: { ...asked, CONTEXT: documents.join("\n\n") },
      fields: {
        reason: REASON,
        useful: {
          type: "array",
          items: { type: "integer" },
          description: `the numbers of the useful documents, from 1 to ${documents.length}; empty if there is none`,
        },
      },
      read({ useful }) {
        const numbers = documents.map((_, at) => at + 1);
        const named = Array.isArray(useful) ? useful.map(readNumber) : undefined;
        if (!named?.every((number) => numbers.includes(number ?? 0))) return undefined;
        const idle = context.reply.context?.filter((_, at) => !named.includes(at + 1)) ?? [];
        const found = `no use in ${listSome(idle.map(({ id, text }) => quote(id ?? text)))}`;
        return graded("Precision", (numbers.length - idle.length) / numbers.length, threshold, found);
      },
    });
  });
}

export const contextPrecisionCriterion = judgedCriterion(
  "This share of the documents that your system returns must be useful for answering the prompt.",
  0.5,
  (options) => ({ scorer: contextPrecision(options), needsContext: true }),
);

function documentsIn({ context }: FlatReply, criterion: string): string[] {
  if (!context?.length)
    throw new Error(`${criterion} needs the system to return { output, context }, and it gave none.`);
  return context.map(({ text }, at) => `[${at + 1}] ${text}`);
}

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
    const isSupported = readYesOrNo(supported);
    if (isSupported === undefined) return undefined;
    if (!isSupported) unsupported.push(quote(String(claim)));
  }
  const share = (claims.length - unsupported.length) / claims.length;
  return graded("Faithfulness", share, threshold, `the context does not support ${unsupported.join(", ")}`);
}
