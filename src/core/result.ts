import type { Mark } from "./answers/marks.js";
import type { AttachmentRecord } from "./attachment.js";
import { ERROR_KINDS, type ErrorKind } from "./errors.js";
import type { CaseHashes } from "./suite.js";
import type { FlatReply } from "./target.js";
import type { ChatMessage } from "./transcript.js";

/** One case, asked once: a line of a results file. The first eleven fields are those of Pulze Evals. */
export interface Result extends CaseHashes, Omit<FlatReply, "output" | "opening"> {
  question_id: string;
  question: string;
  model_answer: string;
  expected_answer: string | null;
  /** The weighted mean of `scores`; 0 for an error. */
  score: number;
  benchmark: string;
  subject: string | null;
  model: string;
  /** The rating template, or for a test file the prompt variant. */
  template: string;
  rater_model: string | null;
  timestamp: string;

  status: Status;
  scores: Record<string, ScoreEntry>;
  error?: ResultError;
  /** The case's place in the run, and which repeat this is; both count from 0. Rows are stored as they finish. */
  index: number;
  repeat: number;
  request_hash: string;
  /** The version of the user's own system that answered: its definition, its code and `depends_on`. */
  system_hash?: string;
  /** The number of the attempt that made the row, among those of its suite. See `RunHeader.attempts`. */
  attempt?: number;
  /** For a test file: where the target and the judges came from. */
  setup?: Setup;
  /** In place of `setup`: what the test file said of this model's parameters and its judges. */
  settings_hash?: string;
  name?: string;
  /** Where a case that did not pass was written, as `file:line`. */
  source?: string;
  tags?: string[];
  must_pass?: boolean;
  system?: string;
  history?: ChatMessage[];
  attachments?: AttachmentRecord[];
  /** What this run paid judges, embedders and a simulated user, apart from `cost_usd`. Absent when none was asked. */
  judge_cost_usd?: number | null;
  /** The simulated user's part of that. */
  user_cost_usd?: number | null;
  /** What earlier attempts at this case paid for nothing usable. */
  wasted_usd?: number;
  /** Other replies that this row paid for, kept so that they are not bought twice. */
  side_calls?: SideCall[];
  /** The case did worse than in its baseline, and was asked again. No score or average counts these tries. */
  recheck?: Recheck;
}

export interface Recheck {
  tries: Try[];
  /** Absent while tries remain to be made. `unsettled`: the run's allowance of tries ended first. */
  outcome?: "broken" | "flaky" | "unsettled";
}

export type Try = Omit<Result, (typeof CASE_FIELDS)[number] | "recheck">;

/** What a try has in common with its row, and does not store again. */
export const CASE_FIELDS = [
  ...(["question_id", "name", "question", "expected_answer", "subject", "tags", "must_pass", "source"] as const),
  ...(["system", "history", "attachments", "index", "repeat", "case_hash", "prompt_hash"] as const),
  ...(["benchmark", "model", "template", "rater_model", "system_hash", "settings_hash", "setup"] as const),
] as const;

export function answeredTries(recheck: Recheck | undefined): Try[] {
  return recheck?.tries.filter(({ error }) => !isTransportError(error)) ?? [];
}

export interface Setup {
  given?: Given;
  /** Of what `given` and the files resolved to: `target`, and by `graderKey` each grader that the row relied on. */
  hashes: Record<string, string>;
}

/** The values that a run took from a flag, a picker, the shell or the editor, and not from the workspace's files. */
export interface Given {
  /** The user named the model. */
  model?: true;
  base_url?: true;
  /** The rater that the keys picked. It stays, since a later step may have other keys or none. */
  default_rater?: string;
  /** By the name of the setting. */
  flags?: Record<string, string>;
  /** By the name of the variable. `true` stands for a value that may be secret. */
  shell?: Record<string, string | true>;
  /** By the name of the setting. Present, if empty, for every run made in the editor. */
  editor?: Record<string, string>;
}

export type Status = "passed" | "failed" | "error";

export interface ScoreEntry {
  value: number;
  passed: boolean;
  reason?: string;
  dimensions?: Record<string, number>;
  /** Present when it is not 1. */
  weight?: number;
  /** The check is on this turn of a conversation, counted from 1. */
  turn?: number;
  /** A judge gave this score. Names the rubric and the rater, so that a label on the verdict can go stale. */
  judged?: string;
  /** For `classify`. `given` is null when the reply names no class or `several`, and for an error that left no reply. */
  class?: { expected: string; given: string | null; several?: true };
  /** For an object as `expected`: whether each field was right, by its path. For an error, every field is there and false. */
  fields?: Record<string, boolean>;
  /** The values behind the wrong fields. `given` is absent where the reply has none. */
  differences?: { path: string; expected: unknown; given?: unknown }[];
  /** The words of the reply that the check found, or read as the answer. */
  marks?: Mark[];
  /** Where a panel judged: each member's own verdict. */
  panel?: Vote[];
}

export interface Vote extends Pick<ScoreEntry, "value" | "passed" | "reason" | "dimensions"> {
  rater: string;
  /** It gave no verdict, and `reason` says why. */
  error?: true;
}

export interface ResultError {
  kind: ErrorKind;
  message: string;
  /** The check that failed to score. The reply itself is good, and can be scored again. */
  scorer?: string;
  /** That check relies on a judge or an embedding model. */
  grader?: boolean;
  /** The turn of a conversation that got no reply, from 1. */
  turn?: number;
}

/** The error says nothing about the model under test, so a run with one is not a clean measurement. */
export function isTransportError(error: ResultError | undefined): boolean {
  return error !== undefined && (error.grader === true || ERROR_KINDS[error.kind]?.transport === true);
}

export interface SideCall extends FlatReply {
  hash: string;
  /** A judge's, embedder's or simulated user's reply, or a step of a tool loop that did not finish. */
  role: "judge" | "embedder" | "user" | "step";
}

/** A later row with the same key replaces an earlier one. */
export function resultKey({ question_id, repeat }: Pick<Result, "question_id" | "repeat">): string {
  return `${repeat}:${question_id}`;
}

type Order = Pick<Result, "attempt" | "timestamp">;

/** A clock can be wrong, so it only orders the rows of one attempt, and those from before attempts were counted. */
export function isNewer(a: Order, b: Order): boolean {
  const ahead = (a.attempt ?? 0) - (b.attempt ?? 0);
  return ahead === 0 ? a.timestamp > b.timestamp : ahead > 0;
}
