import type { Result } from "../../core/result.js";
import { clip } from "../../core/wording.js";

/** The newest rows of one test file, by case. */
export class Outcomes {
  /** Every model that has a row. */
  readonly models = new Set<string>();
  newest?: Outcome;
  private readonly byCase = new Map<string, Outcome[]>();

  add(outcome: Outcome): void {
    const held = this.byCase.get(outcome.question_id) ?? [];
    const rivals = held.filter(({ model, template }) => model === outcome.model && template === outcome.template);
    // Repeats belong together only if one run asked them the same question; a repeat of an older run is replaced.
    const replaced = rivals.filter((rival) => rival.repeat === outcome.repeat || !sameAttempt(rival, outcome));
    if (replaced.some(({ timestamp }) => timestamp > outcome.timestamp)) return;
    this.byCase.set(outcome.question_id, [...held.filter((row) => !replaced.includes(row)), outcome]);
    this.models.add(outcome.model);
    if (!this.newest || this.newest.timestamp < outcome.timestamp) this.newest = outcome;
  }

  of(caseId: string): readonly Outcome[] {
    return this.byCase.get(caseId) ?? [];
  }
}

/** As much of a row as the editor shows. The panel reads the rest from disk. */
export interface Outcome extends Pick<Result, (typeof KEPT)[number]> {
  runId: string;
  reply: string;
}

export function toOutcome(runId: string, row: Result): Outcome {
  const kept = Object.fromEntries(KEPT.map((field) => [field, row[field]])) as Pick<Result, (typeof KEPT)[number]>;
  // A slice of a string keeps the whole of it in memory, and a copy does not.
  return { ...kept, runId, reply: structuredClone(clip(row.model_answer, LONGEST_REPLY)) };
}

const KEPT = [
  "question_id",
  "model",
  "template",
  "repeat",
  "timestamp",
  "status",
  "scores",
  "error",
  "case_hash",
  "prompt_hash",
  "system_hash",
  "settings_hash",
  "latency_ms",
  "cost_usd",
  "judge_cost_usd",
  "tool_calls",
  "reused",
  "truncated",
] as const;

const LONGEST_REPLY = 4000;

function sameAttempt(a: Outcome, b: Outcome): boolean {
  return (["runId", "case_hash", "prompt_hash", "system_hash"] as const).every((field) => a[field] === b[field]);
}
