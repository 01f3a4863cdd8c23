import type { Result } from "../core/result.js";
import type { StreamedRun } from "../core/run.js";
import { CSV_START, type CsvCell, csvLine } from "./csv-text.js";

/** A record for each result, with a column for each scorer and rated dimension. Unknown figures are left empty. */
export async function* csvReport(runs: StreamedRun[]): AsyncIterable<string> {
  const scoreColumns = new Set<string>();
  for (const { rows } of runs) {
    for await (const row of rows()) for (const name of scoresOf(row).keys()) scoreColumns.add(name);
  }
  yield CSV_START + csvLine([...Object.keys(COLUMNS), ...scoreColumns]);
  for (const { rows } of runs) {
    for await (const row of rows()) {
      const scores = scoresOf(row);
      yield csvLine([
        ...Object.values(COLUMNS).map((cell) => cell(row)),
        ...[...scoreColumns].map((name) => scores.get(name)),
      ]);
    }
  }
}

const COLUMNS: Record<string, (row: Result) => CsvCell> = {
  question_id: (row) => row.question_id,
  name: (row) => row.name,
  benchmark: (row) => row.benchmark,
  subject: (row) => row.subject,
  model: (row) => row.model,
  template: (row) => row.template,
  rater_model: (row) => row.rater_model,
  repeat: (row) => row.repeat,
  status: (row) => row.status,
  score: (row) => row.score,
  question: (row) => row.question,
  model_answer: (row) => row.model_answer,
  expected_answer: (row) => row.expected_answer,
  reasons: (row) =>
    Object.entries(row.scores)
      .flatMap(([name, { reason }]) => (reason ? `${name}: ${reason}` : []))
      .join("\n"),
  error: ({ error }) => error && `${error.kind}: ${error.message}`,
  input_tokens: (row) => row.tokens?.input,
  output_tokens: (row) => row.tokens?.output,
  cost_usd: (row) => row.cost_usd,
  judge_cost_usd: (row) => row.judge_cost_usd,
  latency_ms: (row) => row.latency_ms,
  timestamp: (row) => row.timestamp,
};

function scoresOf({ scores }: Result): Map<string, number> {
  const values = new Map<string, number>();
  for (const [name, { value, dimensions = {} }] of Object.entries(scores)) {
    values.set(`score.${name}`, value);
    for (const [dimension, grade] of Object.entries(dimensions)) values.set(`score.${name}.${dimension}`, grade);
  }
  return values;
}
