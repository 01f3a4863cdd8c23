import type { Reply } from "./target.js";

/** Why a case has no score. */
export class CaseError extends Error {
  constructor(
    readonly kind: ErrorKind,
    message: string,
    /** What was paid for all the same, such as the tokens of a reply that held only thinking. */
    readonly reply?: Reply,
  ) {
    super(message);
  }
}

/** Bad usage, settings or input, found before anything ran. */
export class UsageError extends Error {
  constructor(
    message: string,
    readonly remedy?: Remedy,
  ) {
    super(message);
  }
}

/** The action that fixes a usage error. The editor offers it as a button, the CLI as a line of advice. */
export type Remedy =
  | { action: "set-key"; variable: string; origin: string }
  | { action: "allow-host"; host: string; variable: string }
  | { action: "pick-model" }
  | { action: "pick-rater" }
  | { action: "add-cases"; count: number }
  | { action: "download"; benchmark: string }
  | { action: "open-file"; file: string; line: number; column: number }
  | { action: "open-settings"; setting: string };

/**
 * `stops`: every later call would fail the same way, so the run ends.
 * `transport`: the failure says nothing about the model, so the run is not a clean measurement.
 */
export const ERROR_KINDS = {
  auth: { stops: true, transport: true },
  unknown_model: { stops: true, transport: true },
  unreachable: { stops: true, transport: true },
  quota: { stops: true, transport: true },
  budget: { stops: true, transport: true },
  rate_limit: { stops: true, transport: true },
  /** The user's own system cannot be loaded or started. */
  setup: { stops: true, transport: true },
  network: { stops: false, transport: true },
  timeout: { stops: false, transport: true },
  server: { stops: false, transport: true },
  missing_reply: { stops: false, transport: true },
  /** The reply is stored, and the run ended before it was scored. */
  unscored: { stops: false, transport: true },
  /** The model that plays the user failed, and not the one under test. */
  simulated_user: { stops: false, transport: true },
  bad_request: { stops: false, transport: false },
  context_length: { stops: false, transport: false },
  filtered: { stops: false, transport: false },
  truncated: { stops: false, transport: false },
  step_limit: { stops: false, transport: false },
  /** The user's own system threw, exited or ran out of time. */
  crash: { stops: false, transport: false },
  scorer: { stops: false, transport: false },
  invalid_case: { stops: false, transport: false },
  /** The reply failed no check, and a person has yet to decide on it. */
  review: { stops: false, transport: false },
} as const;

export type ErrorKind = keyof typeof ERROR_KINDS;

/** The run ended on this error, so it is no outcome of its case. */
export const endedRun = ({ kind }: { kind: ErrorKind }) => kind === "unscored" || ERROR_KINDS[kind].stops;

export function messageOf(thrown: unknown): string {
  return thrown instanceof Error ? thrown.message : String(thrown);
}
