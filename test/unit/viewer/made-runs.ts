import { join } from "node:path";
import type { Result } from "../../../src/core/result.js";
import { FORMAT_VERSION, type Run, type RunHeader } from "../../../src/core/run.js";
import { summarize } from "../../../src/core/summary.js";
import { pathsOf, runId } from "../../../src/store/names.js";
import { writeFiles } from "../../support/write-files.js";

export const SUPPORT = { kind: "file", name: "support.eval.json" } as const;

/** A row that passed, unless `fields` say otherwise. */
export function row(id: string, fields: Partial<Result> = {}): Result {
  return {
    ...{ question_id: id, question: `Question ${id}`, model_answer: `Answer ${id}`, expected_answer: null },
    ...{ score: 1, status: "passed", scores: { contains: { value: 1, passed: true } } },
    ...{ benchmark: SUPPORT.name, subject: null, model: "tiny", template: "default", rater_model: null },
    ...{ timestamp: "", index: 0, repeat: 0, request_hash: id, case_hash: id, prompt_hash: id },
    ...{ tokens: { input: 10, output: 5 }, cost_usd: 0.001, latency_ms: 400 },
    ...fields,
  };
}

export function failed(id: string, reason = "Missing “30 days”", fields: Partial<Result> = {}): Result {
  return row(id, { score: 0, status: "failed", scores: { contains: { value: 0, passed: false, reason } }, ...fields });
}

export function errored(id: string, message = "The server answered 500."): Result {
  const unknown = { tokens: null, cost_usd: null, latency_ms: null };
  return failed(id, undefined, { status: "error", model_answer: "", error: { kind: "server", message }, ...unknown });
}

let clock = Date.parse("2026-03-02T09:00:00Z");

/** A finished run, an hour later than the one before. */
export function makeRun(rows: Result[], fields: Partial<RunHeader> = {}): Run {
  clock += 3_600_000;
  const started_at = fields.started_at ?? new Date(clock).toISOString();
  const finished_at = new Date(Date.parse(started_at) + 4200).toISOString();
  const places = new Map([...new Set(rows.map((one) => one.question_id))].map((id, index) => [id, index]));
  const results = rows.map((one) => ({ ...one, index: places.get(one.question_id) ?? 0, timestamp: finished_at }));
  const header = {
    ...{ format_version: FORMAT_VERSION, suite: SUPPORT, model: "tiny", template: "default", rater: null },
    ...{ scope: { kind: "full" as const }, planned: rows.length, repeat: 1, settings: {}, key: "" },
    ...{ state: "complete" as const, started_at, finished_at, summary: summarize(results) },
    ...fields,
  };
  return { ...header, id: runId(header, header.scope.kind === "cases" ? undefined : new Date(started_at)), results };
}

/** Puts the run in the workspace's results folder. */
export function storeRun(root: string, rows: Result[], fields: Partial<RunHeader> = {}): Run {
  const run = makeRun(rows, fields);
  const { results, ...header } = run;
  const paths = pathsOf("", run.id);
  const lines = results.map((one) => `${JSON.stringify(one)}\n`).join("");
  writeFiles(join(root, "results"), { [paths.rows]: lines, [paths.header]: header });
  return run;
}
