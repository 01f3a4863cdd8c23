import type { Result } from "../../core/result.js";
import { clip } from "../../core/wording.js";
import { type RowStamp, stampOf } from "../history/current-results.js";

/** As much of a row as the editor shows. The panel reads the rest from disk. */
export interface BriefRow
  extends RowStamp,
    Pick<Result, "scores" | "latency_ms" | "cost_usd" | "judge_cost_usd" | "tool_calls" | "reused" | "truncated"> {
  reply: string;
}

export function toBriefRow(row: Result): BriefRow {
  const { scores, latency_ms, cost_usd, judge_cost_usd, tool_calls, reused, truncated } = row;
  // A slice of a string keeps the whole of it in memory, and a copy does not.
  const reply = structuredClone(clip(row.model_answer, LONGEST_REPLY));
  return Object.assign(stampOf(row), {
    scores,
    latency_ms,
    cost_usd,
    judge_cost_usd,
    tool_calls,
    reused,
    truncated,
    reply,
  });
}

const LONGEST_REPLY = 4000;
