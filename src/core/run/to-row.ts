import { relative, sep } from "node:path";
import type { Attachment, AttachmentRecord } from "../attachment.js";
import { hashCase, hashOf } from "../hash.js";
import type { Result, ResultError, ScoreEntry, Setup, SideCall } from "../result.js";
import { type Check, reaches } from "../scorer.js";
import type { Case } from "../suite.js";
import type { FlatReply } from "../target.js";
import { sumKnown } from "../transcript.js";
import type { Job, Trial } from "./job.js";

/** All that is known of a case so far. */
export interface RowDraft {
  hash: string;
  checks: Check[];
  reply?: FlatReply;
  scores: Record<string, ScoreEntry>;
  error?: ResultError;
  sideCalls: SideCall[];
  /** Graders' replies that were paid for and held no verdict. */
  discarded: (FlatReply | SideCall)[];
  /** The graders that were called on, by `graderKey`. */
  graders: Set<string>;
}

/** The stored form of a case's result, with its overall score and without secrets. */
export function toRow(
  { labels, secrets, suite, target, root = "" }: Job,
  { testCase, index, repeat }: Trial,
  draft: RowDraft,
): Result {
  const { reply, sideCalls } = draft;
  const checks = draft.checks.filter(({ name }) => name !== "review");
  const { scores, score, passed } = combine({ ...draft, checks }, testCase);
  // A reply that fails another check is wrong whatever a person would say.
  const isWaiting = checks.length < draft.checks.length && (passed || checks.length === 0);
  const error = draft.error ?? (isWaiting ? WAITING : undefined);
  const graded = [...sideCalls.filter((call) => call.role !== "step"), ...draft.discarded];
  // A loop that reached its limit is joined into its reply; one that broke off is still in pieces.
  const steps = error?.kind === "step_limit" ? [] : sideCalls.filter(({ role }) => role === "step");
  const paidFor = reply && reply.turns?.length !== 0 ? [...steps, reply] : steps;
  const simulated = graded.filter((call) => "role" in call && call.role === "user");
  // A masked reply is not what was said, and could be scored another way.
  const masked = (said: FlatReply) =>
    secrets.occurIn([said.output, said.tool_calls, said.context, said.provider_response]) ||
    // Each turn of a conversation may be served again, and is sent back with the next.
    (said.turns !== undefined && secrets.occurIn([said.steps, said.transcript]));
  // Nor would a signature hold for masked thinking.
  const kept = sideCalls.map((call) =>
    masked(call) || secrets.occurIn(call.transcript ?? []) ? { ...call, no_reuse: true } : call,
  );
  // A spread among the row's fields would make every later one slow to set.
  const { case_hash, prompt_hash } = hashCase(testCase);
  return {
    question_id: testCase.id,
    name: testCase.name,
    question: secrets.redact(reply?.opening ?? testCase.input),
    model_answer: secrets.redact(reply?.output ?? ""),
    expected_answer: secrets.redact([testCase.expected ?? []].flat().join(" | ") || null),
    score: error ? 0 : score,
    status: error ? "error" : passed ? "passed" : "failed",
    scores: secrets.redact(scores),
    error: secrets.redact(error),
    benchmark: labels.benchmark,
    subject: testCase.subject ?? null,
    model: labels.model,
    template: labels.template,
    rater_model: labels.rater_model,
    timestamp: new Date().toISOString(),
    index,
    repeat,
    request_hash: draft.hash,
    system_hash: target.kind === "system" ? hashOf(target.identity) : undefined,
    settings_hash: labels.settings_hash,
    setup: labels.setup && setupFor(labels.setup, draft.graders),
    case_hash,
    prompt_hash,
    tokens: reply?.tokens ?? null,
    cost_usd: paidFor.length > 0 ? sumKnown(paidFor.map((paid) => paid.cost_usd)) : null,
    judge_cost_usd: paidNow(graded),
    user_cost_usd: paidNow(simulated),
    latency_ms: reply?.latency_ms ?? null,
    first_token_ms: reply?.first_token_ms,
    source: error || !passed ? suite.sourceOf?.(testCase) : undefined,
    tags: testCase.tags,
    must_pass: testCase.mustPass,
    system: secrets.redact(testCase.system),
    history: secrets.redact(testCase.history),
    attachments: testCase.attachments?.map((each) => recordOf(each, root)),
    thinking: secrets.redact(reply?.thinking),
    truncated: reply?.truncated,
    tool_calls: secrets.redact(reply?.tool_calls),
    steps: secrets.redact(reply?.steps),
    step_usage: secrets.redact(reply?.step_usage),
    transcript: secrets.redact(reply?.transcript),
    model_calls: reply?.model_calls,
    turns: secrets.redact(reply?.turns),
    ending: secrets.redact(reply?.ending),
    context: secrets.redact(reply?.context),
    provider_response: secrets.redact(reply?.provider_response),
    answered_by: reply?.answered_by ?? testCase.answerer?.name,
    read_files: reply?.read_files,
    no_reuse: reply && (reply.no_reuse || masked(reply) || undefined),
    reused: reply?.reused,
    resumed: reply?.resumed,
    side_calls: sideCalls.length > 0 ? secrets.redact(kept) : undefined,
  };
}

const WAITING: ResultError = {
  kind: "review",
  scorer: "review",
  message: "Waiting for review. Accept or reject the reply in the editor's panel, or give the case a check.",
};

const paidNow = (calls: FlatReply[]) =>
  calls.length > 0 ? sumKnown(calls.map((call) => (call.reused ? 0 : call.cost_usd))) : undefined;

function recordOf({ name, mediaType, bytes, path, hash }: Attachment, root: string): AttachmentRecord {
  return { name, media_type: mediaType, bytes, hash: hash(), path: path && relative(root, path).replaceAll(sep, "/") };
}

/** A change of rater outdates only the rows that it had a say in. */
function setupFor(setup: Setup, graders: Set<string>): Setup {
  const { given, hashes } = setup;
  if (Object.keys(hashes).length === 1) return setup;
  const used = Object.entries(hashes).filter(([key]) => key === "target" || graders.has(key));
  return { given, hashes: Object.fromEntries(used) };
}

function combine({ checks, scores: given, error }: RowDraft, testCase: Case) {
  const { threshold } = testCase;
  const scores: Record<string, ScoreEntry> = {};
  let sum = 0;
  let weights = 0;
  let allPassed = true;
  for (const { name, scorer, weight = 1 } of checks) {
    // A check that never ran counts as 0, so that a crash lowers every scorer's mean.
    let entry = given[name] ?? { value: 0, passed: false };
    if (error && !entry.class && !entry.fields) entry = { ...entry, ...scorer.unanswered?.(testCase) };
    scores[name] = weight === 1 ? entry : { ...entry, weight };
    sum += entry.value * weight;
    weights += weight;
    allPassed &&= entry.passed || weight === 0;
  }
  const score = weights > 0 ? sum / weights : 0;
  return { scores, score, passed: threshold === undefined ? allPassed : reaches(score, threshold) };
}
