import type { Result } from "../core/result.js";
import type { Run } from "../core/run.js";

export const BASELINE_KEY = "evallens_baseline";

/**
 * One line per result, in the suite's order. Times, costs and tokens differ on every run and are left out, so a diff
 * shows only the replies and scores that changed.
 */
export function baselineText(run: Run): string {
  const { format_version, suite, model, template, rater, scope, repeat, results } = run;
  const head = Object.entries({ [BASELINE_KEY]: format_version, suite, model, template, rater, scope, repeat });
  const fields = head.map(([key, value]) => `  "${key}": ${JSON.stringify(value)},\n`);
  const rows = results.map((row) => `    ${JSON.stringify(kept(row))}`);
  return `{\n${fields.join("")}  "results": [\n${rows.join(",\n")}\n  ]\n}\n`;
}

/** True even of one that a merge conflict has made unreadable, which is best mended by saving it again. */
export function isBaselineText(text: string): boolean {
  return text.includes(`"${BASELINE_KEY}":`);
}

/** A baseline's content as a run: what it leaves out is unknown, or the same as its header says. */
export function expandBaseline({ [BASELINE_KEY]: version, ...data }: Record<string, unknown>): Record<string, unknown> {
  const { suite, model, template, rater, results } = data as Partial<Run>;
  if (!Array.isArray(results)) return data;
  const labels = { benchmark: suite?.name, model, template, rater_model: rater };
  const absent = { expected_answer: null, subject: null, repeat: 0, timestamp: "", request_hash: "", prompt_hash: "" };
  const unknown = { tokens: null, cost_usd: null, latency_ms: null };
  const ids = [...new Set(results.map((row) => row?.question_id))];
  const places = new Map(ids.map((id, index) => [id, index]));
  return {
    ...{ format_version: version, id: "", key: "", started_at: "", settings: {} },
    ...{ state: "complete", planned: results.length },
    ...data,
    results: results.map((row) => Object.assign({ index: places.get(row?.question_id) }, labels, absent, unknown, row)),
  };
}

function kept(row: Result) {
  const { question_id, name, repeat, status, score, scores, error, question, expected_answer, model_answer } = row;
  return {
    question_id,
    name: name === question_id ? undefined : name,
    repeat: repeat || undefined,
    status,
    score,
    model_answer,
    tool_calls: row.tool_calls?.map((call) => ({ name: call.name, arguments: call.arguments })),
    // A passed check's reason may hold a measured time, or a judge's words, which differ on every run.
    scores: Object.fromEntries(
      Object.entries(scores).map(([scorer, { value, passed, reason, weight, judged }]) => [
        scorer,
        { value, passed, reason: passed ? undefined : reason, weight, judged },
      ]),
    ),
    error,
    question,
    expected_answer: expected_answer ?? undefined,
    subject: row.subject ?? undefined,
    tags: row.tags,
    must_pass: row.must_pass,
    case_hash: row.case_hash,
  };
}
