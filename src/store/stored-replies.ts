import { closeSync, openSync, readSync } from "node:fs";
import type { Result } from "../core/result.js";
import type { StoredReplies } from "../core/run/job.js";
import type { Reply } from "../core/target.js";
import { parseRow, type StoredRow } from "./read-rows.js";

/** Replies by the hash of their request. It holds only where each row is, so long replies cost no memory. */
export class ReplyIndex implements StoredReplies {
  private readonly own = new Map<string, Place>();
  private readonly others = new Map<string, Place>();
  private readonly files = new Map<string, number>();
  private last: { place: Place; row: Result | undefined } | undefined;

  /** `own` is for the run that is being resumed. Of two replies to one request, the later is kept. */
  add(path: string, { row, offset, bytes }: StoredRow, origin: "own" | "others"): void {
    const place = { path, offset, length: bytes.length, time: Date.parse(row.timestamp), caseId: row.question_id };
    const places = this[origin];
    const keep = (key: string, one: Place) => one.time >= (places.get(key)?.time ?? 0) && places.set(key, one);
    const sideCalls = row.side_calls?.filter((call) => !call.no_reuse).map(({ hash }) => hash) ?? [];
    for (const hash of hasReply(row) ? [row.request_hash, ...sideCalls] : sideCalls) {
      const other = places.get(hash);
      // Few cases share a request, so only those are indexed by case as well.
      if (other && (other.caseId !== place.caseId || places.has(hash + place.caseId))) {
        for (const one of [other, place]) keep(hash + one.caseId, one);
      }
      keep(hash, place);
    }
  }

  has(hash: string): boolean {
    return this.own.has(hash) || this.others.has(hash);
  }

  find(hash: string, fromOtherRuns: boolean, caseId: string): Reply | undefined {
    const lookIn = (places: Map<string, Place>) => places.get(hash + caseId) ?? places.get(hash);
    // Within one run, each case is asked for itself.
    const own = lookIn(this.own)?.caseId === caseId ? lookIn(this.own) : undefined;
    const place = own ?? (fromOtherRuns ? lookIn(this.others) : undefined);
    const row = place && this.read(place);
    // The hash is checked again because another process may have tidied the file since it was indexed.
    const reply = row?.request_hash === hash ? replyOf(row) : row?.side_calls?.find((call) => call.hash === hash);
    if (!reply) return undefined;
    return own ? { ...reply, resumed: true } : { ...reply, reused: true, resumed: undefined };
  }

  /** Lets go of the files. They are opened again if `find` is called. */
  close(): void {
    for (const file of this.files.values()) closeSync(file);
    this.files.clear();
  }

  private read(place: Place): Result | undefined {
    if (this.last?.place !== place) {
      const file = this.files.get(place.path) ?? openSync(place.path, "r");
      this.files.set(place.path, file);
      const bytes = Buffer.allocUnsafe(place.length);
      const length = readSync(file, bytes, 0, place.length, place.offset);
      this.last = { place, row: parseRow(bytes.subarray(0, length)) };
    }
    return this.last.row;
  }
}

interface Place {
  path: string;
  offset: number;
  length: number;
  time: number;
  caseId: string;
}

export function hasReply({ error, no_reuse }: Result): boolean {
  return !no_reuse && (!error || error.scorer !== undefined);
}

function replyOf(row: Result): Reply {
  const { thinking, truncated, tool_calls, steps, context, provider_response, answered_by } = row;
  const figures = { tokens: row.tokens, cost_usd: row.cost_usd, latency_ms: row.latency_ms, reused: row.reused };
  return {
    output: row.model_answer,
    thinking,
    truncated,
    tool_calls,
    steps,
    context,
    provider_response,
    answered_by,
    ...figures,
  };
}
