import { attachmentsIn } from "../../core/attachment.js";
import { likelyTokensOf } from "../../core/attachment-tokens.js";
import { CaseError } from "../../core/errors.js";
import type { ModelParams } from "../../core/suite.js";
import type { CallOptions, Reply, Request } from "../../core/target.js";
import { yieldToEventLoop } from "../../core/time-slice.js";
import { textOf } from "../../core/transcript.js";
import type { Environment } from "../environment.js";
import type { HttpResponse } from "../network/http-fetch.js";
import type { Pacer } from "../network/pacer.js";
import { sendWithRetries } from "../network/send-with-retries.js";
import type { ApiCall, Dialect, Send } from "./adapters/adapter.js";
import { capIn } from "./adapters/openai.js";
import { type Asked, Forbidden, isUnbilled, type KeyCheck } from "./api-errors.js";
import type { BatchQueue } from "./batches.js";
import { type Budget, mostAttached, mostTokens, type Settle } from "./budget.js";
import { ADAPTERS, adaptDialect, writeCall } from "./dialect.js";
import { type FollowedStream, followStream } from "./follow-stream.js";
import type { Pricing } from "./prices.js";
import type { Route } from "./route.js";
import { refuseCutPrompt, toReply } from "./to-reply.js";

/** A model that is ready to be called. */
export interface Connection {
  route: Route;
  environment: Environment;
  send: Send;
  pacer: Pacer;
  pricing: Pricing;
  budget?: Budget;
  batch?: BatchQueue;
  /** The key and the model's own headers. */
  headers: Record<string, string>;
  asked: Asked;
  keyCheck: KeyCheck;
  /** Changes as the server refuses our choices, so that only the first calls are refused. */
  learned: { dialect: Dialect };
}

export interface ModelCall {
  request: Request;
  params: ModelParams;
  headers: Record<string, string>;
}

/** The one path of every call to a model: pacer, budget, adapter and price. */
export async function callModel(connection: Connection, call: ModelCall, options: CallOptions): Promise<Reply> {
  const { route, learned, environment, keyCheck, batch } = connection;
  let stream: Attempt["stream"] = options.stream ? "asked" : options.onText && "chosen";
  for (let refusals = 0; ; refusals++) {
    const attempt: Attempt = { ...call, dialect: learned.dialect, stream };
    try {
      const reply = await (batch
        ? askInBatch(batch, connection, attempt, options)
        : ask(connection, attempt, refusals > 0 ? { ...options, urgent: true } : options));
      keyCheck.accepted();
      if (route.provider?.cutsPrompts) refuseCutPrompt(call.request, reply);
      return reply;
    } catch (error) {
      if (refusesOurStream(attempt, error)) {
        stream = undefined;
        continue;
      }
      if (error instanceof Forbidden && !batch) {
        throw await keyCheck.explain(error, () => askWithNoPrompt(connection, call, options));
      }
      if (!(error instanceof CaseError) || !attempt.written || refusals >= MOST_REFUSALS) throw error;
      const adapted = adaptDialect(attempt.dialect, attempt.written, error);
      if (!adapted) throw error;
      if (learned.dialect !== attempt.dialect) continue;
      learned.dialect = adapted;
      environment.log(`Writing requests to ${route.model} another way: ${error.message}`);
    }
  }
}

/** One for each of our choices. */
const MOST_REFUSALS = 5;

/** A call, and how it was last written. */
interface Attempt extends ModelCall {
  dialect: Dialect;
  written?: ApiCall;
  /** `chosen` is only to show the reply as it comes, so it gives way at the first trouble. */
  stream?: "asked" | "chosen";
  /** The status of the last response, if it was to a request for a stream. */
  streamStatus?: number;
}

/** A refusal is free, so one that may be for the stream is worth another call, which also keeps the usage. */
function refusesOurStream({ stream, streamStatus = 0, dialect, written }: Attempt, error: unknown): boolean {
  if (stream !== "chosen" || streamStatus < 400 || !(error instanceof CaseError) || !written) return false;
  if (/(?<!up|down)stream|include_usage/i.test(error.message)) return true;
  return error.kind === "bad_request" && !adaptDialect(dialect, written, error);
}

async function write({ route, learned: { dialect } }: Connection, attempt: Attempt, stream = false): Promise<ApiCall> {
  attempt.dialect = dialect;
  attempt.written = await writeCall(route.model, attempt.request, attempt.params, dialect, stream);
  return attempt.written;
}

const askedIn = ({ asked }: Connection, { written, request }: Attempt): Asked => ({
  ...asked,
  structured: written?.structured,
  goesOn: request.turn !== undefined,
});

/** No model can answer or bill it, so it is outside the budget. */
function askWithNoPrompt(connection: Connection, { params, headers }: ModelCall, options: CallOptions) {
  const { environment, learned } = connection;
  const attempt = { request: { messages: [] }, params: { ...params, max_tokens: 1 }, headers, ...learned };
  const once = { ...connection, budget: undefined, environment: { ...environment, maxRetries: 0 } };
  return ask(once, attempt, { ...options, urgent: true }).catch(Forbidden.blameKey);
}

async function askInBatch(batch: BatchQueue, connection: Connection, attempt: Attempt, options: CallOptions) {
  const { response, shared } = await batch.answer(await write(connection, attempt), options);
  try {
    const answer = await ADAPTERS[attempt.dialect.api].read(response, askedIn(connection, attempt));
    return toReply(answer, shared ? 0 : connection.pricing.cost(answer.tokens), null);
  } catch (error) {
    // One throttled row says nothing of the others, so it must not stop the run.
    throw error instanceof CaseError && error.kind === "rate_limit" ? new CaseError("server", error.message) : error;
  }
}

function ask(connection: Connection, attempt: Attempt, options: CallOptions): Promise<Reply> {
  const { environment, pacer, pricing, budget } = connection;
  const { request, params, headers } = attempt;
  const characters = request.messages.reduce((sum, message) => sum + textOf(message).length, 0);
  const attachments = attachmentsIn(request.messages);
  const { model } = connection.route;
  const tokens =
    characters / 4 + likelyTokensOf(attachments, model) + (params.max_tokens ?? capIn(params.extra_body) ?? 0);
  let settle: Settle | undefined;
  let stream: FollowedStream | undefined;
  const send = async () => {
    // The pacer can let a hundred calls go at once, and each opens a connection.
    await yieldToEventLoop();
    // Written only now, with all that was learned while this call was queued.
    const { readStream } = ADAPTERS[connection.learned.dialect.api];
    // What broke a stream that we chose may break the next, and each is paid for.
    if (stream && attempt.stream === "chosen" && attempt.streamStatus !== 429) attempt.stream = undefined;
    if (stream) options.onText?.({ text: "", thinking: "" });
    attempt.streamStatus = undefined;
    const reader = attempt.stream && readStream;
    const call = await write(connection, attempt, reader !== undefined);
    stream = reader && followStream(reader, askedIn(connection, attempt), options.onText);
    if (budget && pricing.atMost) {
      const most = mostTokens(call, attachments.length > 0 ? mostAttached(attachments, model, pricing) : undefined);
      settle = await budget.reserve(pricing.atMost(most), options);
    }
    try {
      const { timeoutMs } = environment;
      return await connection.send(call, { headers, timeoutMs, signal: options.signal, onChunk: stream?.onChunk });
    } catch (error) {
      stream?.end();
      settle?.(error instanceof CaseError && error.kind === "unreachable" ? 0 : null);
      throw error;
    }
  };
  const read = async (response: HttpResponse) => {
    if (stream) attempt.streamStatus = response.status;
    let cost = isUnbilled(response.status) ? 0 : null;
    try {
      const answer = await (stream?.end() ??
        ADAPTERS[attempt.dialect.api].read(response, askedIn(connection, attempt)));
      cost = pricing.cost(answer.tokens, answer.cost);
      return toReply(answer, cost, Math.round(response.latencyMs));
    } finally {
      settle?.(cost);
    }
  };
  return sendWithRetries({ tokens, send, read }, pacer, environment, options);
}
