import { UsageError } from "../core/errors.js";
import type { ScoreEntry } from "../core/result.js";
import { scoringNow } from "../core/run/scoring-now.js";
import type { Score, ScoreContext, Scorer } from "../core/scorer.js";
import { anyOf as anyOfInRun } from "../core/scorers/any-of.js";
import { givesAnswer as givesAnswerInRun } from "../core/scorers/expected.js";
import * as judged from "../core/scorers/judged.js";
import * as limits from "../core/scorers/limits.js";
import * as retrieval from "../core/scorers/retrieval.js";
import { rubric as rubricInRun } from "../core/scorers/rubric.js";
import { similar as similarInRun } from "../core/scorers/similar.js";
import * as tools from "../core/scorers/tool-calls.js";
import type { Case } from "../core/suite.js";
import type { FlatReply } from "../core/target.js";
import { type Options, runAlone } from "./run-tests.js";

/** A scorer that can also be called by itself. `reply` is then what is known of the reply besides its text. */
export type CallableScorer = ((
  testCase: Partial<Case>,
  output: string,
  given?: ScoreContext | (Options & { reply?: Partial<FlatReply> }),
) => Score | Promise<Score>) &
  Pick<Scorer, "graders" | "unanswered">;

export const rubric = callableFrom(rubricInRun);
export const answerRelevance = callableFrom(judged.answerRelevance);
export const refuses = callableFrom(judged.refuses);
export const faithfulness = callableFrom(retrieval.faithfulness);
export const contextPrecision = callableFrom(retrieval.contextPrecision);
export const contextRecall = callableFrom(retrieval.contextRecall);
export const similar = callableFrom(similarInRun);
export const toolCalls = callableFrom(tools.toolCalls);
export const notCalled = callableFrom(tools.notCalled);
export const maxCost = callableFrom(limits.maxCost);
export const maxLatency = callableFrom(limits.maxLatency);
export const anyOf = callableFrom(anyOfInRun);
export const givesAnswer = callable(givesAnswerInRun);

function callableFrom<Given extends unknown[]>(make: (...given: Given) => Scorer) {
  return (...given: Given) => callable(make(...given));
}

function callable(scorer: Scorer): CallableScorer {
  const call: CallableScorer = (partial, output, given = scoringNow.getStore() ?? {}) => {
    if (typeof partial !== "object" || partial === null || typeof output !== "string")
      throw new UsageError('A scorer takes a case and its output, as in scorer({ input: "Hi" }, "Hello").');
    if ("ask" in given) return scorer(partial as Case, output, given);
    const testCase = { id: "1", input: "", ...partial };
    const reply = { tokens: null, cost_usd: null, latency_ms: null, ...given.reply, output };
    // Tried first with no model at hand, so that what needs none stays synchronous and needs no key.
    let asked = false;
    const ask = () => {
      asked = true;
      return Promise.reject(new Error("No model is at hand."));
    };
    const alone = scorer(testCase, output, { reply, ask, runScript: ask });
    if (!(alone instanceof Promise)) return alone;
    return alone.catch(() => (asked ? scoreInRun(scorer, testCase, reply, given) : alone));
  };
  return Object.assign(call, scorer);
}

/** A run of one case, so that the judge is chosen, paced and budgeted as in any other. */
async function scoreInRun(scorer: Scorer, testCase: Case, reply: FlatReply, options: Options): Promise<Score> {
  const scoring: Scorer = (_case, _output, context) => scorer(testCase, reply.output, { ...context, reply });
  const checks = [{ name: "score", scorer: scoring, graders: scorer.graders }];
  const suite = { name: "scorer", cases: [{ id: testCase.id, input: testCase.input, checks }] };
  const row = await runAlone(suite, { ...options, model: () => reply.output });
  const { value, passed, reason, dimensions } = row.scores.score as ScoreEntry;
  return { score: value, pass: passed, reason, dimensions };
}
