import { closeSync, existsSync, openSync, readSync } from "node:fs";
import { dirname } from "node:path";
import { patientlySync } from "../core/busy-files.js";
import { isNewer, type Result, type Try } from "../core/result.js";
import type { StoredReplies } from "../core/run/job.js";
import type { FlatReply, TurnRecord } from "../core/target.js";
import { turnOf } from "../core/turns.js";
import { parseRow, type StoredRow } from "./read-rows.js";

/** Replies by the hash of their request. It holds only where each row is, so long replies cost no memory. */
export class ReplyIndex implements StoredReplies {
  private readonly places = {
    own: new Map<string, Place>(),
    cases: new Map<string, Place>(),
    any: new Map<string, Place>(),
    tried: new Map<string, Place>(),
  };
  private readonly files = new Map<string, number>();
  private last: { place: Place; row: Result | undefined } | undefined;

  /** `isUsable` turns away a reply that no longer holds, although its request is the same. */
  constructor(private readonly isUsable: (row: Try) => boolean) {}

  /** Of two replies to one request, the newer is kept. */
  add(path: string, { row, offset, bytes }: StoredRow, origin: ReplyOrigin): void {
    const { attempt, timestamp, question_id: caseId } = row;
    const place = { path, offset, length: bytes.length, attempt, timestamp, caseId };
    const places = this.places[origin];
    const keep = (key: string, one: Place) => {
      const other = places.get(key);
      // Attempts are counted by suite, and the suite's own replies are added first.
      if (!other || (dirname(other.path) === dirname(one.path) && !isNewer(other, one))) places.set(key, one);
    };
    for (const hash of withTries(row).flatMap(hashesIn)) {
      const other = places.get(hash);
      // Few cases share a request, so only those are indexed by case as well.
      if (other && (other.caseId !== place.caseId || places.has(hash + place.caseId))) {
        for (const one of [other, place]) keep(hash + one.caseId, one);
      }
      keep(hash, place);
    }
  }

  has(hash: string): boolean {
    const { own, cases, any } = this.places;
    return any.has(hash) || own.has(hash) || cases.has(hash);
  }

  find(hash: string, fromOtherRuns: boolean, caseId: string): FlatReply | undefined {
    const lookIn = (places: Map<string, Place>) => places.get(hash + caseId) ?? places.get(hash);
    // Within one run, each case is asked for itself.
    const ofCase = (place?: Place) => (place?.caseId === caseId ? place : undefined);
    const [own, other] = [ofCase(lookIn(this.places.own)), ofCase(lookIn(this.places.cases))];
    // A row that is scored again becomes the newest, so it must not bring back a reply that a later one replaced.
    const inOrder = own && other && isNewer(other, own) ? [other, own] : [own, other];
    for (const place of [...inOrder, ...(fromOtherRuns ? [this.places.any, this.places.tried].map(lookIn) : [])]) {
      const reply = place && this.replyAt(place, hash);
      if (reply)
        return Object.assign({}, reply, place === own ? { resumed: true } : { reused: true, resumed: undefined });
    }
    return undefined;
  }

  /** Lets go of the files. They are opened again if `find` is called. */
  close(): void {
    for (const file of this.files.values()) closeSync(file);
    this.files.clear();
  }

  private replyAt(place: Place, hash: string): FlatReply | undefined {
    const asked = withTries(this.read(place));
    // The hash is checked again because another process may have tidied the file since it was indexed.
    const row = asked.find(({ request_hash }) => request_hash === hash);
    if (row) return this.isUsable(row) ? replyOf(row) : undefined;
    for (const whole of asked) {
      const turn = turnsOf(whole).find((each) => each.hash === hash);
      if (turn && this.isUsable(whole)) return { ...turnOf(replyOf(whole), turn), read_files: whole.read_files };
    }
    return asked.flatMap(({ side_calls = [] }) => side_calls).find((call) => call.hash === hash);
  }

  private read(place: Place): Result | undefined {
    if (this.last?.place !== place) {
      // Its run may have been pruned or deleted since it was indexed, which must not stop this one.
      if (!this.files.has(place.path) && !existsSync(place.path)) return undefined;
      // Windows replaces no file that is open, and another run may be about to tidy this one.
      if (process.platform === "win32" && this.files.size === 0) setImmediate(() => this.close());
      const file = this.files.get(place.path) ?? patientlySync(() => openSync(place.path, "r"));
      this.files.set(place.path, file);
      const bytes = Buffer.allocUnsafe(place.length);
      const length = readSync(file, bytes, 0, place.length, place.offset);
      this.last = { place, row: parseRow(bytes.subarray(0, length)) };
    }
    return this.last.row;
  }
}

/**
 * `own` is the run that is being resumed. A reply from `cases` serves the case that got it, on any target. One from
 * `any` serves every identical request, but only where the target cannot have changed unnoticed. So does a verdict from
 * `tried`, which `judge` bought, where no run has one.
 */
export type ReplyOrigin = "own" | "cases" | "any" | "tried";

interface Place extends Pick<Result, "attempt" | "timestamp"> {
  path: string;
  offset: number;
  length: number;
  caseId: string;
}

export const withTries = (row?: Result): Try[] => (row ? [row, ...(row.recheck?.tries ?? [])] : []);

function hashesIn(row: Try): string[] {
  const sideCalls = [...(row.side_calls ?? []), ...turnsOf(row)].flatMap(({ hash, no_reuse }) =>
    no_reuse ? [] : hash,
  );
  return hasReply(row) ? [row.request_hash, ...sideCalls] : sideCalls;
}

export function hasReply({ error, no_reuse }: Try): boolean {
  return !no_reuse && (!error || error.scorer !== undefined);
}

/** The turns of a conversation that may be served again, also where a later one got no reply. */
export function turnsOf({ turns = [], no_reuse }: Try) {
  return turns.filter((turn): turn is TurnRecord & { hash: string } => !no_reuse && !turn.no_reuse && !!turn.hash);
}

export function replyOf(row: Try): FlatReply {
  const { model_answer: output, thinking, tool_calls, steps, transcript, truncated, context, provider_response } = row;
  const { answered_by, read_files, tokens, cost_usd, latency_ms, first_token_ms, step_usage, reused } = row;
  const { model_calls, turns, ending } = row;
  const said = { output, thinking, tool_calls, steps, transcript, truncated, context, provider_response };
  const figures = { tokens, cost_usd, latency_ms, first_token_ms, step_usage, model_calls, turns };
  return Object.assign(said, figures, { ending, answered_by, read_files, reused });
}
