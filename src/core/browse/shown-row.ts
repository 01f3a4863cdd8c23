import type { Result } from "../result.js";
import { formatCount } from "../wording.js";

/** What the viewer shows of a row: no hashes, no side calls, and nothing that its run's header already says. */
export interface ShownRow
  extends Pick<Result, "recheck" | (typeof PLAIN_FIELDS)[number] | (typeof TEXT_FIELDS)[number]> {
  /** Some text was shortened for the viewer. The results file has it whole. */
  clipped?: boolean;
}

/** `limit` is the most characters to keep of any one text. `onText` hears each text's full length. */
export function toShownRow(row: ShownRow, limit: number, onText?: (length: number) => void): ShownRow {
  const shown: Record<string, unknown> = {};
  const shorten = (value: unknown): unknown => {
    if (typeof value === "string") {
      onText?.(value.length);
      if (value.length <= limit + GAP_LENGTH) return value;
      shown.clipped = true;
      return withoutMiddle(value, limit);
    }
    if (typeof value !== "object" || value === null) return value;
    if (Array.isArray(value)) return value.map(shorten);
    // Most rows need no clipping, so an object is copied only once something in it does.
    let copy = value as Record<string, unknown>;
    for (const key in value) {
      // A cell of the confusion matrix finds its cases by their classes' whole names.
      const inner = key === "class" && "passed" in copy ? copy[key] : shorten(copy[key]);
      if (inner !== copy[key]) copy = { ...copy, [key]: inner };
    }
    return copy;
  };
  for (const field of PLAIN_FIELDS) if (row[field] !== undefined) shown[field] = row[field];
  for (const field of TEXT_FIELDS) if (row[field] !== undefined) shown[field] = shorten(row[field]);
  if (row.recheck) {
    const tries = row.recheck.tries.map((one) => toShownRow(one as Result, limit, onText));
    shown.recheck = { ...row.recheck, tries };
  }
  return shown as unknown as ShownRow;
}

const PLAIN_FIELDS = [
  "question_id",
  "name",
  "index",
  "repeat",
  "subject",
  "tags",
  "attachments",
  "must_pass",
  "status",
  "score",
  "truncated",
  "reused",
  "answered_by",
  "tokens",
  "cost_usd",
  "judge_cost_usd",
  "user_cost_usd",
  "wasted_usd",
  "latency_ms",
  "first_token_ms",
  "step_usage",
] as const;

const TEXT_FIELDS = [
  "question",
  "model_answer",
  "expected_answer",
  "scores",
  "error",
  "ending",
  "system",
  "history",
  "thinking",
  "tool_calls",
  "steps",
  "context",
] as const;

/** About the length of the note that stands for what was left out. */
export const GAP_LENGTH = 40;

/** Where a place in the whole text is now, if its middle has been left out. Negative, when it was in that middle. */
export function placeInClipped(text: string, at: number): number {
  const gap = /\n\[… ([\d,]+) characters clipped …\]\n/.exec(text);
  if (!gap || at < gap.index) return at;
  const inTail = at - gap.index - Number(gap[1]?.replaceAll(",", ""));
  return inTail < 0 ? -1 : gap.index + gap[0].length + inTail;
}

/** The end is kept too, since that is where a long reply gives its answer. */
function withoutMiddle(text: string, limit: number): string {
  const head = text.slice(0, Math.ceil(limit * 0.7)).replace(/[\uD800-\uDBFF]$/, "");
  const tail = text.slice(text.length - Math.floor(limit * 0.3)).replace(/^[\uDC00-\uDFFF]/, "");
  // Joining copies the pieces; a concatenation would keep the whole text alive behind them.
  return [head, `[… ${formatCount(text.length - head.length - tail.length)} characters clipped …]`, tail].join("\n");
}
