import type { GateOptions } from "../../core/gate/gate-result.js";
import { USAGE } from "../../core/gate/limits.js";
import { groupBy } from "../../core/group-by.js";
import { isRecord } from "../../core/loose-json.js";
import { type Result, resultKey } from "../../core/result.js";
import { FORMAT_VERSION, type Run } from "../../core/run.js";
import { meanOver } from "../../core/summary.js";
import { stemOf } from "../../core/twins.js";

export const BASELINE_KEY = "evallens_baseline";

/**
 * One line per result, in the suite's order. Latencies and costs differ on every run, and have a line of their own, so a
 * diff shows which replies and scores changed. Several runs are indented like one, so adding one moves no line.
 */
export function baselineText(runs: Run[]): string {
  const body = runs.map(runText).join("\n  }, {\n");
  return `{\n  "${BASELINE_KEY}": ${FORMAT_VERSION},\n${runs.length > 1 ? `  "runs": [{\n${body}\n  }]` : body}\n}\n`;
}

/**
 * What to save of a run that replaces `old`, so that the diff is small: it keeps the old costs or latencies where the gate
 * would see no difference, and the old date if nothing else changed.
 */
export function replacing(old: Run, run: Run, rule: GateOptions): Run {
  const keys = ({ results }: Run) => results.map(resultKey).join("\n");
  let { results } = run;
  for (const { field, option, noise, large } of keys(old) === keys(run) ? USAGE : []) {
    const [was, is] = [old, run].map((side) =>
      meanOver(
        side.results.filter(({ error }) => !error),
        (row) => row[field] ?? Number.NaN,
      ),
    ) as [number, number];
    if (Math.abs(is - was) <= Math.max(rule[option] === undefined ? large : noise, was / 100)) {
      results = results.map((row, at) => ({ ...row, [field]: old.results[at]?.[field] }));
    }
  }
  const dated = { ...run, results, started_at: old.started_at };
  return old.started_at && runText(dated) === runText(old) ? dated : { ...run, results };
}

/** True even of one that a merge conflict has made unreadable, which is best mended by saving it again. */
export function isBaselineText(text: string): boolean {
  return text.includes(`"${BASELINE_KEY}":`);
}

/** Whether an unreadable baseline has a model or a prompt that none of these runs has. */
export function namesOthers(text: string, runs: Run[]): boolean {
  return [...text.matchAll(/^\s*"(model|template)": (".*"),\r?$/gm)].some(
    ([, field, value]) => !runs.some((run) => JSON.stringify(run[field as "model" | "template"]) === value),
  );
}

/** A baseline's content as runs: what it leaves out is unknown, or the same as a run's header says. */
export function expandBaseline({ [BASELINE_KEY]: version, ...data }: Record<string, unknown>): unknown[] {
  const runs = Array.isArray(data.runs) ? data.runs : [data];
  return runs.map((run) => ({ format_version: version, ...(isRecord(run) && expandRun(run)) }));
}

function runText(run: Run): string {
  const { suite, model, template, rater, scope, repeat, started_at, results } = run;
  const head: [string, unknown][] = Object.entries({
    suite,
    model,
    template,
    rater,
    scope,
    repeat,
    ...(started_at && { started_at }),
  });
  for (const { field } of USAGE) {
    const values = results.map((row) => row[field] && Number(row[field].toPrecision(6)));
    if (values.some((value) => value != null)) head.push([field, values]);
  }
  const fields = head.map(([key, value]) => `  "${key}": ${JSON.stringify(value)},\n`);
  // Twins may differ in nothing but their system prompt or parameters.
  const twins = groupBy(results, ({ question_id, case_hash }) => `${stemOf(question_id)} ${case_hash}`);
  const alike = new Set(twins.filter((same) => same.some((row) => row.question_id !== same[0].question_id)).flat());
  const rows = results.map(
    (row) => `    ${JSON.stringify({ ...kept(row), prompt_hash: (alike.has(row) && row.prompt_hash) || undefined })}`,
  );
  return `${fields.join("")}  "results": [\n${rows.join(",\n")}\n  ]`;
}

function expandRun({ cost_usd, latency_ms, ...data }: Record<string, unknown>): Record<string, unknown> {
  const { suite, model, template, rater, results } = data as Partial<Run>;
  if (!Array.isArray(results)) return data;
  const labels = { benchmark: suite?.name, model, template, rater_model: rater };
  const absent = { expected_answer: null, subject: null, repeat: 0, timestamp: "", request_hash: "", prompt_hash: "" };
  // A merge may have added or dropped rows, and then no figure is known to be its row's.
  const figure = (all: unknown, at: number) =>
    Array.isArray(all) && all.length === results.length && Number.isFinite(all[at]) ? all[at] : null;
  const took = (at: number) => ({ tokens: null, cost_usd: figure(cost_usd, at), latency_ms: figure(latency_ms, at) });
  const ids = [...new Set(results.map((row) => row?.question_id))];
  const places = new Map(ids.map((id, index) => [id, index]));
  return {
    ...{ id: "", key: "", started_at: "", settings: {} },
    ...{ state: "complete", planned: results.length },
    ...data,
    results: results.map((row, at) =>
      Object.assign({ index: places.get(row?.question_id) }, labels, absent, took(at), row),
    ),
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
      Object.entries(scores).map(([scorer, { value, passed, reason, weight, judged, class: named, fields }]) => [
        scorer,
        { value, passed, reason: passed ? undefined : reason, weight, judged, class: named, fields },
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
