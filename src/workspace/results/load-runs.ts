import { existsSync } from "node:fs";
import { resolve } from "node:path";
import { UsageError } from "../../core/errors.js";
import { isRecord } from "../../core/loose-json.js";
import { ProblemsError } from "../../core/problem.js";
import type { Result } from "../../core/result.js";
import { collect, FORMAT_VERSION, type Run } from "../../core/run.js";
import { summarize } from "../../core/summary.js";
import { readJson } from "../../formats/syntax/json.js";
import { HEADER_ENDING } from "../../store/names.js";
import { baseOf, openRunAt } from "../../store/run-headers.js";
import { diskFiles } from "../disk-files.js";
import { BASELINE_KEY, expandBaseline } from "./baseline-file.js";

/** The runs in a file: several in a baseline or a JSON report, one in anything else. */
export async function loadRuns(path: string): Promise<Run[]> {
  const file = resolve(path);
  if (!existsSync(file)) throw new UsageError(`${path} does not exist.`);
  if (/\.(jsonl|html)$/i.test(file)) {
    if (existsSync(baseOf(file) + HEADER_ENDING)) return [await collect(await openRunAt(file))];
    throw new UsageError(`${path} has no ${HEADER_ENDING} file beside it. ${EXPECTED}`);
  }
  const data = readData(file);
  if (isRecord(data)) {
    if (BASELINE_KEY in data) return expandBaseline(data).map((run) => checked(run, path));
    if (Array.isArray(data.runs)) return data.runs.map((run) => checked(run, path));
    if ("results" in data && "format_version" in data) return [checked(data, path)];
    if (file.toLowerCase().endsWith(HEADER_ENDING)) return [await collect(await openRunAt(file))];
  }
  throw new UsageError(`${path} is not a run. ${EXPECTED}`);
}

const EXPECTED = "Give a baseline, a JSON report, or a run's file in the results folder.";

function readData(file: string): unknown {
  const { data, problems } = readJson(file, diskFiles().read(file));
  if (problems.length > 0) throw new ProblemsError(problems);
  return data;
}

/** These files are committed, merged and edited, and a missing score must not pass for an unchanged one. */
function checked(data: unknown, path: string): Run {
  const run = (isRecord(data) ? data : {}) as Partial<Run>;
  if (Number(run.format_version) > FORMAT_VERSION) {
    throw new UsageError(`${path} was written by a newer EvalLens. Update EvalLens to open it.`);
  }
  const { results, suite, scope } = run;
  if (!Array.isArray(results) || typeof suite?.name !== "string" || !isRecord(scope)) {
    throw new UsageError(`${path} is damaged: a run needs its suite, scope and results.`);
  }
  for (const [at, row] of results.entries()) {
    const field = badField(isRecord(row) ? row : {});
    if (field) throw new UsageError(`${path} is damaged: result ${at + 1} has no valid ${field}.`);
  }
  return { ...run, summary: run.summary ?? summarize(results) } as Run;
}

function badField({ question_id, status, score, scores, tags = [] }: Partial<Result>): string | undefined {
  const valid = {
    question_id: typeof question_id === "string",
    status: status === "passed" || status === "failed" || status === "error",
    score: Number.isFinite(score),
    scores: isRecord(scores) && Object.values(scores).every((entry) => Number.isFinite(entry?.value)),
    tags: Array.isArray(tags),
  };
  return Object.entries(valid).find(([, ok]) => !ok)?.[0];
}
