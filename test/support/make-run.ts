import type { ErrorKind } from "../../src/core/errors.js";
import type { Result } from "../../src/core/result.js";
import type { Run } from "../../src/core/run.js";
import { summarize } from "../../src/core/summary.js";

/** A score for the scorer `exact`, the kind of an error, or scores by scorer with any fields of the row. */
export type RowSpec = number | ErrorKind | ({ values: Record<string, number> } & Partial<Result>);

/** A finished run with the cases c0, c1 and so on. A list stands for a case's repeats, and null for an absent case. */
export function makeRun(cases: (RowSpec | RowSpec[] | null)[], header: Partial<Run> = {}): Run {
  const results = cases.flatMap((spec, index) => [spec ?? []].flat().map((one, repeat) => makeRow(one, index, repeat)));
  return {
    format_version: 1,
    id: "",
    suite: { kind: "file", name: "support.eval.json" },
    model: "bot",
    template: "default",
    rater: null,
    scope: { kind: "full" },
    planned: results.length,
    repeat: Array.isArray(cases[0]) ? cases[0].length : 1,
    settings: {},
    key: "",
    state: "complete",
    started_at: "2026-01-01T00:00:00.000Z",
    summary: summarize(results),
    results,
    ...header,
  };
}

function makeRow(spec: RowSpec, index: number, repeat: number): Result {
  const error = typeof spec === "string" ? { kind: spec, message: "It went wrong." } : undefined;
  const { values, ...fields } = typeof spec === "object" ? spec : { values: { exact: error ? 0 : Number(spec) } };
  const all = Object.values(values);
  const score = all.reduce((sum, value) => sum + value, 0) / all.length;
  return {
    question_id: `c${index}`,
    question: `Question ${index}`,
    model_answer: `Reply ${index}`,
    expected_answer: null,
    score,
    benchmark: "support.eval.json",
    subject: null,
    model: "bot",
    template: "default",
    rater_model: null,
    timestamp: "2026-01-01T00:00:01.000Z",
    status: error ? "error" : score >= 1 ? "passed" : "failed",
    scores: Object.fromEntries(Object.entries(values).map(([name, value]) => [name, { value, passed: value >= 1 }])),
    error,
    index,
    repeat,
    request_hash: `request${index}`,
    case_hash: `case${index}`,
    prompt_hash: "prompt",
    tokens: null,
    cost_usd: null,
    latency_ms: 12,
    ...fields,
  };
}
