export type { Attachment } from "./core/attachment.js";
export { UsageError } from "./core/errors.js";
export { gate } from "./core/gate/gate.js";
export type { GateResult } from "./core/gate/gate-result.js";
export type { Generation } from "./core/generate/generation.js";
export type { Imported, ImportOptions } from "./core/imported.js";
export type { CorrectedRate } from "./core/labels/corrected-rate.js";
export type { RankedRater, RaterRanking } from "./core/labels/rank-raters.js";
export type { Optimization } from "./core/optimize/optimization.js";
export type { Preference } from "./core/prefer/preference.js";
export { type Problem, ProblemsError } from "./core/problem.js";
export type { Result, ScoreEntry, Status } from "./core/result.js";
export type { Run, RunHeader } from "./core/run.js";
export type { Check, Score, ScoreContext, Scorer, Verdict } from "./core/scorer.js";
export { choice } from "./core/scorers/choice.js";
export { classify } from "./core/scorers/classify.js";
export type { Criteria } from "./core/scorers/criteria.js";
export type { Validator } from "./core/scorers/custom.js";
export { jsonSubset, jsonValid } from "./core/scorers/json.js";
export { jsonSchema } from "./core/scorers/json-schema.js";
export { numericClose } from "./core/scorers/numeric-close.js";
export { editSimilarity, tokenF1 } from "./core/scorers/similar.js";
export { contains, equals, exact, regex } from "./core/scorers/text.js";
export type { Tool } from "./core/suite.js";
export type { Overview, Summary } from "./core/summary.js";
export type { FlatReply as Reply } from "./core/target.js";
export type { ChatMessage as Message, ToolCall } from "./core/transcript.js";
export { type BenchmarkDefinition, defineBenchmark } from "./engine/define-benchmark.js";
export type { TestCase, TestFile } from "./formats/test-file-schema.js";
export { type Client, createClient } from "./library/client.js";
export * from "./library/commands.js";
export { type Case, run, type Suite } from "./library/run-suite.js";
export {
  type Answerer,
  type Options,
  type Report,
  runBenchmark,
  runFile,
  runTests,
  toConsole,
  toCsv,
  toHtml,
  toJson,
  toJunit,
  toMarkdown,
} from "./library/run-tests.js";
export * from "./library/scorers.js";
export type { SystemFunction } from "./targets/systems/system.js";
