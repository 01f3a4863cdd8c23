import type { ModelParams } from "../../../core/suite.js";
import type { Request, Tokens } from "../../../core/target.js";
import type { Message } from "../../../core/transcript.js";
import { type HttpRequest, type HttpResponse, httpFetch } from "../../network/http-fetch.js";
import type { Asked } from "../api-errors.js";
import type { Sign } from "../credentials.js";
import type { Endpoint } from "../route.js";

/**
 * One wire format. Keys, pacing, retries, prices and the budget are the call path's, so an adapter never sends unasked.
 * A package that it needs is imported by the method that uses it.
 */
export interface ApiAdapter {
  /** What is sent for a request. It holds only what the user set: reasoning models refuse most defaults. */
  write(
    model: string,
    request: Request,
    params: ModelParams,
    dialect: Dialect,
    stream?: boolean,
  ): ApiCall | Promise<ApiCall>;
  /** Adapters that one model may move between must connect alike. */
  connect(endpoint: Endpoint, sign?: Sign): Send;
  /** Throws a `CaseError` for a response that is an error. */
  read(response: ApiResponse, asked: Asked): Answer | Promise<Answer>;
  /**
   * Reads a successful streamed response as it comes; any other goes to `read`. Throws a `CaseError` for an error in
   * the stream, and `brokenOff` for one that lacks its ending. Without this, `write` is never asked for a stream.
   */
  readStream?(body: ReadableStream<Uint8Array>, asked: Asked, onDelta: OnDelta): Promise<Answer>;
}

/** Gets each new piece of a reply. The first that is not empty is the first token; a tool call's is its name or arguments. */
export type OnDelta = (type: "text" | "thinking" | "tool_call", piece: string) => void;

/** The choices that are ours, not the user's, in how a request is written. */
export interface Dialect {
  api: "chat" | "responses" | "embeddings" | "anthropic" | "gemini" | "vertex" | "vertex-claude" | "bedrock";
  capField: "max_tokens" | "max_completion_tokens";
  /** Whether to ask for structured output. */
  schema: boolean;
  /** Fields that we add unasked, and that this server has refused. */
  without?: string[];
}

export type Body = Record<string, unknown>;

export interface ApiCall {
  path: string;
  body: Body;
  /** The most output tokens that it can be billed for; 0 if it has no cap. */
  mostOutput: number;
  /** Whether it asks for a schema. Only the providers' own APIs say. */
  structured?: boolean;
}

/** Gives the response whatever its status. Rejects as `httpFetch` does. */
export type Send = (call: ApiCall, transport: Transport) => Promise<HttpResponse>;
export type Transport = Pick<HttpRequest, "headers" | "timeoutMs" | "signal" | "onChunk">;
export type ApiResponse = Pick<HttpResponse, "status" | "text" | "headers">;

export type Answer = Content & {
  tokens: Tokens | null;
  /** The server's own price. */
  cost?: number;
  /** The model that a router chose. */
  chosen?: string;
  /** Set by the call path, not by an adapter. */
  firstTokenMs?: number;
};

/** `finish` is the server's word for the ending. `said` is false where it sent no text, not even an empty one. */
export type Content = { message: Message; finish: string; said: boolean } | { lacks: string };

/** One request to a provider's own API: a GET, if it has no body. */
export async function sendJson(
  { url, query, provider }: Endpoint,
  path: string,
  body: string | undefined,
  transport: Transport,
  sign?: Sign,
) {
  const target = url + path + (path.includes("?") ? query.replace("?", "&") : query);
  const own = { "user-agent": "evallens", ...(body && { "content-type": "application/json" }), ...provider?.headers };
  const headers: Record<string, string> = { ...own, ...transport.headers };
  if (sign && !headers.authorization) Object.assign(headers, await sign(target, body));
  return httpFetch(target, { ...transport, method: body === undefined ? "GET" : "POST", headers, body });
}
