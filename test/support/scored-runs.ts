import type { Result } from "../../src/core/result.js";
import type { Run, RunHeader } from "../../src/core/run.js";
import { summarize } from "../../src/core/summary.js";

/** `passed` ones and then zeros, up to `total`. */
export const passing = (passed: number, total: number) => Array.from({ length: total }, (_, at) => Number(at < passed));

let clock = 0;

/** A complete benchmark run with these scores by subject, later than any made before it. */
export function scoredRun(
  model: string,
  subjects: Record<string, number[]>,
  header: Partial<RunHeader> = {},
  eachRow: Partial<Result> = {},
): Run {
  const started_at = new Date(++clock * 1000).toISOString();
  const results = Object.entries(subjects).flatMap(([subject, scores]) =>
    scores.map(
      (score, index): Result => ({
        ...{
          question_id: `${subject}-${index}`,
          question: "Q",
          model_answer: "A",
          expected_answer: null,
          subject,
          score,
        },
        ...{
          benchmark: "quiz",
          model,
          template: "default",
          rater_model: null,
          timestamp: started_at,
          index,
          repeat: 0,
        },
        ...{ request_hash: "", case_hash: "c", prompt_hash: "p", tokens: null, cost_usd: null, latency_ms: null },
        status: score >= 0.6 ? "passed" : "failed",
        scores: {},
        ...eachRow,
      }),
    ),
  );
  return {
    ...{ format_version: 1, id: `run-${clock}`, key: "", model, template: "default", rater: null, settings: {} },
    ...{ planned: results.length, repeat: 1, started_at, summary: summarize(results), results },
    suite: { kind: "benchmark", name: "quiz" },
    scope: { kind: "full" },
    state: "complete",
    ...header,
  };
}
