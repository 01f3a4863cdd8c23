import { CaseError } from "../../core/errors.js";
import { fieldsOf, stringIn } from "../../core/loose-json.js";
import type { CallOptions } from "../../core/target.js";
import { type Stops, throwIfStopped } from "../network/on-abort.js";
import { checkBody } from "./api-errors.js";
import { type BatchOutcome, collectBatch, submitBatch } from "./batch-api.js";
import { mostTokens, type Settle } from "./budget.js";
import type { Connection } from "./call-model.js";
import { readTokens } from "./read-reply.js";
import type { ApiCall } from "./request-body.js";

/** The batches that a run has submitted, kept so that a restart collects them and does not buy them again. */
export interface BatchJournal {
  ids: string[];
  add(id: string): void;
}

/**
 * Gathers one model's calls until they stop coming, and sends them as batches. The calls of a run share their signals;
 * when those abort, the waiting ends and the batches run on.
 */
export class BatchQueue {
  private readonly earlierIds: string[];
  private earlier: Promise<Map<string, Body>> | undefined;
  private readonly answers = new Map<string, Promise<Body>>();
  private gathered: Entry[] = [];
  private timer: NodeJS.Timeout | undefined;

  constructor(
    private readonly connection: Connection,
    private readonly journal: BatchJournal,
    private readonly limits = { rows: 50_000, bytes: 190_000_000 },
  ) {
    this.earlierIds = [...journal.ids];
  }

  /** The body of the call's response. `shared` when an identical call is paying for it. */
  async answer(call: ApiCall, options: CallOptions): Promise<{ body: Body; shared: boolean }> {
    const { hash } = options;
    const pending = this.answers.get(hash);
    if (pending) return { body: await pending, shared: true };
    const answer = this.obtain(call, options);
    this.answers.set(hash, answer);
    try {
      return { body: await answer, shared: false };
    } finally {
      this.answers.delete(hash);
    }
  }

  private async obtain({ path, body }: ApiCall, options: CallOptions): Promise<Body> {
    this.earlier ??= this.collectEarlier(options);
    const bought = (await this.earlier).get(options.hash);
    if (bought) return bought;
    const { budget, pricing } = this.connection;
    const settle = budget && pricing.atMost && (await budget.reserve(pricing.atMost(mostTokens(body)), options));
    const line = `${JSON.stringify({ custom_id: options.hash, method: "POST", url: `/v1${path}`, body })}\n`;
    return new Promise((resolve, reject) => {
      this.gathered.push({ hash: options.hash, path, line, settle, resolve, reject });
      this.timer = this.timer?.refresh() ?? setTimeout(() => this.flush(options), QUIET_MS);
    });
  }

  private async collectEarlier(stops: Stops): Promise<Map<string, Body>> {
    const bodies = new Map<string, Body>();
    for (const id of this.earlierIds) {
      const outcome = await collectBatch(this.connection, id, stops).catch((error) => {
        // Not found: it is another endpoint's, or its files have been deleted.
        if (!(error instanceof CaseError && error.kind === "unknown_model")) throw error;
      });
      for (const [hash, row] of outcome?.rows ?? []) {
        const { status_code, body } = fieldsOf(row.response);
        if (status_code === 200 && !fieldsOf(body).error) bodies.set(hash, fieldsOf(body));
      }
    }
    return bodies;
  }

  private flush(stops: Stops): void {
    const batches: { entries: Entry[]; bytes: number }[] = [];
    for (const entry of this.gathered) {
      const bytes = Buffer.byteLength(entry.line);
      const last = batches.at(-1);
      const fits = last && last.entries.length < this.limits.rows && last.bytes + bytes <= this.limits.bytes;
      if (fits && last.entries[0]?.path === entry.path) {
        last.entries.push(entry);
        last.bytes += bytes;
      } else batches.push({ entries: [entry], bytes });
    }
    this.gathered = [];
    this.timer = undefined;
    for (const { entries } of batches) void this.run(entries, stops);
  }

  private async run(entries: Entry[], stops: Stops): Promise<void> {
    try {
      throwIfStopped(stops);
      const lines = entries.map(({ line }) => line);
      const id = await submitBatch(this.connection, entries[0]?.path ?? "", lines, stops).catch((error) => {
        if (!(error instanceof CaseError && error.kind === "unknown_model")) throw error;
        throw new CaseError("setup", `${this.connection.asked.host} has no Batch API. Run without batch.`);
      });
      this.journal.add(id);
      const outcome = await collectBatch(this.connection, id, stops);
      if (outcome.problem.includes("token_limit_exceeded") && entries.length > 1) {
        // The account may queue only so many tokens at a time.
        await this.run(entries.slice(0, entries.length >> 1), stops);
        await this.run(entries.slice(entries.length >> 1), stops);
      } else for (const entry of entries) this.deliver(entry, id, outcome);
    } catch (error) {
      for (const { settle, reject } of entries) {
        settle?.(null);
        reject(error);
      }
    }
  }

  private deliver({ hash, settle, resolve, reject }: Entry, id: string, { rows, status, problem }: BatchOutcome): void {
    const { asked, pricing } = this.connection;
    const row = rows.get(hash);
    const { status_code, body } = fieldsOf(row?.response);
    const free = row ? status_code !== 200 : status === "failed";
    settle?.(free ? 0 : pricing.cost(readTokens(fieldsOf(body))));
    try {
      if (typeof status_code === "number") {
        resolve(checkBody(status_code, body, asked));
        return;
      }
      const why = stringIn(fieldsOf(row?.error).message) || problem;
      const message = `Batch ${id} ended as ${status} without this reply. ${why && `${why} `}Resume the run to ask again.`;
      reject(new CaseError("server", message));
    } catch (error) {
      // One throttled row says nothing of the others, so it must not stop the run.
      reject(
        error instanceof CaseError && error.kind === "rate_limit" ? new CaseError("server", error.message) : error,
      );
    }
  }
}

type Body = Record<string, unknown>;

interface Entry {
  hash: string;
  path: string;
  line: string;
  settle: Settle | undefined;
  resolve(body: Body): void;
  reject(error: unknown): void;
}

const QUIET_MS = 300;
