import { CaseError, type ErrorKind } from "../../core/errors.js";
import { fieldsOf, jsonIn } from "../../core/loose-json.js";
import type { CallOptions } from "../../core/target.js";
import type { HttpResponse } from "../network/http-fetch.js";
import { sendWithRetries } from "../network/send-with-retries.js";
import { type Stops, sleep, throwIfStopped } from "../waits.js";
import type { ApiCall, ApiResponse } from "./adapters/adapter.js";
import { anthropicBatch } from "./adapters/anthropic-batch.js";
import type { BatchFormat, BatchRow } from "./adapters/batch-api.js";
import { openAiBatch } from "./adapters/openai-batch.js";
import { Forbidden, readBody } from "./api-errors.js";
import { mostTokens, type Settle } from "./budget.js";
import type { Connection } from "./call-model.js";
import { ADAPTERS } from "./dialect.js";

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
  private readonly format: BatchFormat;
  private readonly earlierIds: string[];
  private earlier: Promise<Map<string, ApiResponse>> | undefined;
  private readonly answers = new Map<string, Promise<ApiResponse>>();
  private gathered: Entry[] = [];
  private timer: NodeJS.Timeout | undefined;

  constructor(
    private readonly connection: Connection,
    private readonly journal: BatchJournal,
  ) {
    this.format = connection.route.provider?.api === "anthropic" ? anthropicBatch : openAiBatch;
    this.earlierIds = [...new Set(journal.ids)].filter(this.format.owns);
  }

  /** `shared` when an identical call is paying for the response. */
  async answer(call: ApiCall, options: CallOptions) {
    const { hash } = options;
    const pending = this.answers.get(hash);
    if (pending) return { response: await pending, shared: true };
    const answer = this.obtain(call, options);
    this.answers.set(hash, answer);
    try {
      return { response: await answer, shared: false };
    } finally {
      this.answers.delete(hash);
    }
  }

  private async obtain(call: ApiCall, options: CallOptions): Promise<ApiResponse> {
    this.earlier ??= this.collectEarlier(options);
    const bought = (await this.earlier).get(options.hash);
    if (bought) return bought;
    const { budget, pricing } = this.connection;
    const settle = budget && pricing.atMost && (await budget.reserve(pricing.atMost(mostTokens(call)), options));
    const line = this.format.line(options.hash, call);
    return new Promise((resolve, reject) => {
      this.gathered.push({ hash: options.hash, path: call.path, line, settle, resolve, reject });
      this.timer = this.timer?.refresh() ?? setTimeout(() => this.flush(options), QUIET_MS);
    });
  }

  private async collectEarlier(stops: Stops): Promise<Map<string, ApiResponse>> {
    const responses = new Map<string, ApiResponse>();
    const api = openBatchApi(this.format, this.connection, stops);
    for (const id of this.earlierIds) {
      const ended = await api.collect(id).catch((error) => {
        // Not found: it is another endpoint's, or its files have been deleted.
        if (!isKind(error, "unknown_model")) throw error;
      });
      for (const [hash, { response }] of ended?.rows ?? []) {
        if (response?.status === 200 && !fieldsOf(jsonIn(response.text)).error) responses.set(hash, response);
      }
    }
    return responses;
  }

  private flush(stops: Stops): void {
    const batches: { entries: Entry[]; bytes: number }[] = [];
    for (const entry of this.gathered) {
      const bytes = Buffer.byteLength(entry.line);
      const last = batches.at(-1);
      const fits = last && last.entries.length < MOST.rows && last.bytes + bytes <= MOST.bytes;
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
      const api = openBatchApi(this.format, this.connection, stops);
      const ids = await api.submit(entries[0]?.path ?? "", lines).catch((error) => {
        if (!isKind(error, "unknown_model")) throw error;
        throw new CaseError("setup", `${this.connection.asked.host} has no Batch API. Run without batch.`);
      });
      if (!ids[0]) throw new CaseError("server", `${this.connection.asked.host} gave the batch no id.`);
      for (const id of ids) this.journal.add(id);
      let ended = await api.collect(ids[0]);
      for (const id of ids.slice(1))
        if (!entries.every(({ hash }) => ended.rows.has(hash))) ended = await api.collect(id);
      if (ended.problem.includes("token_limit_exceeded") && entries.length > 1) {
        // The account may queue only so many tokens at a time.
        await this.run(entries.slice(0, entries.length >> 1), stops);
        await this.run(entries.slice(entries.length >> 1), stops);
      } else for (const entry of entries) await this.deliver(entry, ended);
    } catch (error) {
      for (const { settle, reject } of entries) {
        settle?.(null);
        reject(error);
      }
    }
  }

  private async deliver({ hash, settle, resolve, reject }: Entry, ended: EndedBatch): Promise<void> {
    const { id, rows, status, problem } = ended;
    const row = rows.get(hash);
    const response = row?.response;
    const free = row ? response?.status !== 200 : status === "failed";
    settle?.(free ? 0 : await this.costOf(response));
    const why = row?.why || problem;
    const message = `Batch ${id} ended as ${status} without this reply. ${why && `${why} `}Resume the run to ask again.`;
    if (response) resolve(response);
    else reject(new CaseError("server", message));
  }

  private async costOf(response: ApiResponse | undefined): Promise<number | null> {
    const { learned, asked, pricing } = this.connection;
    try {
      return response ? pricing.cost((await ADAPTERS[learned.dialect.api].read(response, asked)).tokens) : null;
    } catch {
      return null;
    }
  }
}

interface Entry {
  hash: string;
  path: string;
  line: string;
  settle: Settle | undefined;
  resolve(response: ApiResponse): void;
  reject(error: unknown): void;
}

const QUIET_MS = 300;
const MOST = { rows: 50_000, bytes: 190_000_000 };

const isKind = (error: unknown, ...kinds: ErrorKind[]) => error instanceof CaseError && kinds.includes(error.kind);

/** A provider's batch API, for one run's calls. */
function openBatchApi(format: BatchFormat, connection: Connection, stops: Stops) {
  const { route, headers, environment, pacer, asked } = connection;
  // REQUEST_TIMEOUT is for a model's reply; a batch runs to 200 MB.
  const uncancelled = { headers, timeoutMs: Math.max(environment.timeoutMs, 600_000) };
  const exchange = <T>(send: () => Promise<HttpResponse>, read: (response: HttpResponse) => T) =>
    sendWithRetries({ send, read }, pacer, environment, stops).catch(Forbidden.blameKey);
  const api = format.open({
    endpoint: route,
    transport: { ...uncancelled, signal: stops.signal },
    uncancelled,
    json: (send) => exchange(send, (response) => readBody(response, asked)),
    jsonLines: (send) =>
      exchange(send, (response) => {
        if (response.status !== 200) readBody(response, asked);
        return response.text.split("\n").map(jsonIn).map(fieldsOf);
      }),
  });

  /** Waits for a batch to end. */
  async function collect(id: string): Promise<EndedBatch> {
    const { status, problem = "", rows } = await waitForEnd(id);
    return { id, status, problem, rows: new Map((await rows()).map((row) => [row.hash, row])) };
  }

  async function waitForEnd(id: string) {
    let failures = 0;
    for (let wait = 100; ; wait = Math.min(wait * 1.5, 60_000)) {
      try {
        const { rows, ...state } = await api.check(id);
        environment.log(`Batch ${id} is ${state.status}: ${state.done} of ${state.total} done.`);
        if (rows) return { ...state, rows };
        failures = 0;
      } catch (error) {
        // A batch takes hours, in which a laptop sleeps and a network drops.
        const offline = isKind(error, "unreachable") && pacer.heardAt() !== undefined;
        if (!(offline || isKind(error, "network", "server", "timeout")) || ++failures > MOST_FAILED_POLLS) throw error;
      }
      await sleep(wait, stops);
    }
  }

  return { submit: api.submit, collect };
}

interface EndedBatch {
  id: string;
  status: string;
  /** By hash. */
  rows: Map<string, BatchRow>;
  problem: string;
}

const MOST_FAILED_POLLS = 30;
