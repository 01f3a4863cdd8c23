import type { ScoreEntry, Vote } from "./result.js";
import type { Case } from "./suite.js";
import type { FlatReply, Request } from "./target.js";
import type { ScriptRef, TargetSpec } from "./target-spec.js";
import { clip } from "./wording.js";

/** Any function of a case and its output. A throw or NaN is an error, never a score. */
export type Scorer = ((testCase: Case, output: string, context: ScoreContext) => Score | Promise<Score>) &
  Pick<Check, "graders"> & {
    /** The findings for a case that ends in an error, which must still count in its class's and fields' figures. */
    unanswered?(testCase: Case): Findings | undefined;
  };

export type Findings = Pick<ScoreEntry, "class" | "fields" | "differences" | "marks">;

/** A scorer that says which models it asks, so that they are checked and priced wherever it is used. */
export function asking(graders: Grader[], scorer: Scorer): Scorer {
  return graders.length > 0 ? Object.assign(scorer, { graders }) : scorer;
}

/** A bare number passes at 1. */
export type Score = number | boolean | Verdict | [pass: boolean, reason?: string];

export interface Verdict {
  /** From 0 to 1. Taken from `pass` when absent. */
  score?: number;
  /** Whether `score` reaches 1, when absent. */
  pass?: boolean;
  reason?: string;
  /** A rating's parts, each from 0 to 1. */
  dimensions?: Record<string, number>;
  /** What the figures by class and by field are summed from, and the words that the viewer marks. */
  findings?: Findings;
}

export interface ScoreContext {
  reply: FlatReply;
  /** Calls a judge or an embedding model. The call is paced, priced, stored and reused like any other. */
  ask(grader: Grader, request: Request): Promise<FlatReply>;
  /** Calls a function in the user's code, in a process that can be killed. */
  runScript(script: ScriptRef, args: unknown[]): Promise<unknown>;
  /** For a check that `needsRivals`: shows this output to the other models and prompts of the run, and gives theirs. */
  rivals?(output: string): Promise<{ name: string; output?: string }[]>;
}

/**
 * A model that a scorer relies on. An embedder is sent two user messages, and its output is their cosine, so that a
 * row stores one number and not two vectors.
 */
export interface Grader {
  role: "judge" | "embedder";
  /** The run's rater or embedding model, when absent. */
  model?: string;
  /** What `model` names, where a file gives it an endpoint, parameters or code of its own. */
  spec?: TargetSpec;
  /**
   * Set where only some replies need the model, to the user's other way out. A run then starts without a model that
   * may be used, and the cases that do need it are errors which give this advice.
   */
  otherwise?: string;
}

export const graderKey = ({ role, model }: Grader) => (model === undefined ? role : `${role} ${model}`);

/** A scorer as one case uses it. */
export interface Check {
  /** The key in a row's `scores`; unique within the case. */
  name: string;
  scorer: Scorer;
  /** The data that the scorer was made from: hashed to notice edits, and shown as what was expected. */
  definition?: unknown;
  /** 1 when absent. At 0 the check is recorded and decides nothing. */
  weight?: number;
  /** One entry per call that the scorer makes, so that keys and prices are known before the run. */
  graders?: Grader[];
  /** How a panel's votes become one score, in place of the majority's pass or fail. Nothing, where they give none. */
  decide?(votes: Vote[]): ScoreEntry | undefined;
  /** It reads the documents that a system retrieved, so a model, which returns none, is refused. */
  needsContext?: boolean;
  /** It compares the outputs of all the models and prompts that run the case. */
  needsRivals?: boolean;
  /** The scorer runs the user's code, so it must not be tried out on open. */
  runsCode?: boolean;
  /** It compares with the case's `expected`, so a case without one is a problem before any call is paid for. */
  needsExpected?: boolean;
  /** It reads the time of the first token, so a case that is not streamed is refused before any call is paid for. */
  needsStream?: boolean;
  /** The most characters that a passing reply has, from which a first price is guessed. */
  longestReply?: number;
  /** It reads how a simulated user ended, so a case without one is a problem. */
  needsUser?: boolean;
  /** It is on this turn of a conversation, counted from 1, and not on the whole. */
  turn?: number;
  /** The tools that it names, so that a misspelt one is found. */
  tools?: string[];
}

/** Whatever a scorer returned, as a row stores it. Throws when it is no score: the user's code can return anything. */
export function toScoreEntry(returned: Score): ScoreEntry {
  const { score, pass, reason, dimensions, findings } = asVerdict(returned);
  const value = score ?? (typeof pass === "boolean" ? Number(pass) : undefined);
  if (typeof value !== "number" || !Number.isFinite(value) || (pass !== undefined && typeof pass !== "boolean")) {
    const shown = typeof value === "number" && !Number.isFinite(value) ? String(value) : JSON.stringify(returned);
    throw new Error(
      `The scorer returned ${clip(shown ?? "nothing", 200)}; it must return a number, a boolean or { score, pass, reason }.`,
    );
  }
  const passed = pass ?? reaches(value, 1);
  const entry: ScoreEntry = { value, passed };
  if (reason) entry.reason = String(reason);
  else if (!passed) entry.reason = pass === false ? "The check did not pass" : `Scored ${value}, and a pass needs 1`;
  if (dimensions) entry.dimensions = dimensions;
  if (findings?.class) entry.class = findings.class;
  if (findings?.fields) entry.fields = findings.fields;
  if (findings?.differences?.length) entry.differences = findings.differences;
  if (findings?.marks?.length) entry.marks = findings.marks;
  return entry;
}

export const fail = (reason: string): Verdict => ({ score: 0, reason });

/** A value that equals its threshold reaches it, whatever floating point says. */
export function reaches(value: number, threshold: number): boolean {
  return value >= threshold - 1e-9;
}

function asVerdict(returned: Score): Verdict {
  if (typeof returned === "number") return { score: returned };
  if (typeof returned === "boolean") return { pass: returned };
  if (Array.isArray(returned)) return { pass: returned[0], reason: returned[1] };
  return typeof returned === "object" && returned !== null ? returned : {};
}
