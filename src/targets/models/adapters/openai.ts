import type { OpenAI } from "openai";
import { CaseError } from "../../../core/errors.js";
import { amountIn, argumentsIn, fieldsOf, recordsIn, stringIn } from "../../../core/loose-json.js";
import type { ModelParams, Tool } from "../../../core/suite.js";
import type { Request, Tokens } from "../../../core/target.js";
import { type Part, type ToolCall, textOf } from "../../../core/transcript.js";
import { type HttpResponse, httpFetch } from "../../network/http-fetch.js";
import { type Asked, brokenOff, readBody, responseWith } from "../api-errors.js";
import type { Endpoint } from "../route.js";
import type { Answer, ApiAdapter, ApiResponse, Body, Content, Dialect, Transport } from "./adapter.js";
import { eventsIn, type JoinStream } from "./openai-streams.js";

/** What OpenAI's formats share: the SDK, errors, and how tokens are capped and counted. */
export function openAiAdapter(
  path: string,
  fieldsFor: (request: Request, params: ModelParams, dialect: Dialect, stream: boolean) => Body,
  contentOf: (body: Body, asked: Asked) => Content,
  joinStream?: JoinStream,
): ApiAdapter {
  const read = (response: ApiResponse, asked: Asked): Answer => {
    const body = readBody(response, asked);
    const chosen =
      stringIn(fieldsOf(fieldsOf(body.metadata).model).namespace) ||
      (ROUTER.test(asked.model) ? stringIn(body.model) : "");
    return { tokens: readTokens(body), cost: reportedCost(body), chosen, ...contentOf(body, asked) };
  };
  return {
    write(model, request, params, dialect, stream = false) {
      if (params.extra_body?.stream)
        throw new CaseError(
          "bad_request",
          'Take "stream" out of extra_body. To stream, set it in the test file itself.',
        );
      const body: Body = { model, ...fieldsFor(request, params, dialect, stream) };
      if (stream) body.stream = true;
      return { path, body, mostOutput: (capIn(body) ?? 0) * (amountIn(body.n) || 1) };
    },
    connect(endpoint) {
      const sdk = connectSdk(endpoint);
      const forResponses = connectSdk(outsideDeployment(endpoint));
      return (call, transport) => (call.path === "/responses" ? forResponses : sdk)(call, transport);
    },
    read,
    readStream:
      joinStream &&
      (async (stream, asked, onDelta) => {
        const body = await joinStream(eventsIn(stream), onDelta);
        if (!body) throw brokenOff(asked);
        return read(responseWith(body), asked);
      }),
  };
}

const ROUTER = /(^|\/)(auto|pulze|model-router)$/;

/** Two texts in, and their cosine out. */
export const openAiEmbeddings = openAiAdapter(
  "/embeddings",
  ({ messages }, { extra_body }) => ({ input: messages.map(textOf), encoding_format: "float", ...extra_body }),
  (body) => {
    const [a, b] = recordsIn(body.data).map(({ embedding }) => embedding);
    if (!Array.isArray(a) || !Array.isArray(b) || a.length !== b.length) return { lacks: "pair of embeddings" };
    const dot = (x: number[], y: number[]) => x.reduce((sum, value, i) => sum + value * (y[i] as number), 0);
    const cosine = dot(a, b) / Math.sqrt(dot(a, a) * dot(b, b));
    if (!Number.isFinite(cosine)) return { lacks: "usable embeddings" };
    const content = String(Math.max(-1, Math.min(1, cosine)));
    return { message: { role: "assistant", content }, finish: "", said: true };
  },
);

/** Azure's files, batches and responses belong to the resource, not to a deployment. */
export function outsideDeployment(endpoint: Endpoint): Endpoint {
  return { ...endpoint, url: endpoint.url.replace(/(?<=\/openai)\/deployments\/[^/]+$/, "") };
}

/** With a body, it is a POST. */
export interface SdkRequest {
  path: string;
  body?: Body | FormData;
}

/**
 * The SDK builds each request; our transport sends it, and its response does not go back through the SDK, which would
 * drop error bodies of other shapes than OpenAI's and spend more on streams than the rest of the call does. None of the
 * SDK's headers is sent, since it fills them from OPENAI_API_KEY, OPENAI_CUSTOM_HEADERS and more, whatever the host.
 */
export function connectSdk({ url, query }: Endpoint) {
  const noAccount = { apiKey: "unused", adminAPIKey: null, organization: null, project: null };
  // A run from stored replies never loads it.
  let client: OpenAI | undefined;
  return async ({ path, body: data }: SdkRequest, transport: Transport): Promise<HttpResponse> => {
    client ??= new (await import("openai")).OpenAI({ baseURL: url + query, ...noAccount, logLevel: "off" });
    const { req, url: target } = await client.buildRequest({ method: data ? "post" : "get", path, body: data });
    const form = typeof req.body === "object" ? new Response(req.body) : undefined;
    const type = form?.headers.get("content-type") ?? "application/json";
    const body = form ? new Uint8Array(await form.arrayBuffer()) : (req.body as string | undefined);
    const own = { accept: "application/json", "user-agent": "evallens", ...(body && { "content-type": type }) };
    const headers = { ...own, ...transport.headers };
    return httpFetch(target, { ...transport, method: data ? "POST" : "GET", headers, body });
  };
}

const CAP_FIELDS = ["max_tokens", "max_completion_tokens", "max_output_tokens"] as const;

/** The largest token cap among a body's fields. */
export function capIn(body: Body = {}): number | undefined {
  const caps = CAP_FIELDS.map((field) => body[field]).filter((cap) => typeof cap === "number");
  return caps.length > 0 && Math.min(...caps) > 0 ? Math.max(...caps) : undefined;
}

export function readTokens(body: Body): Tokens | null {
  const usage = fieldsOf(body.usage);
  const total = amountIn(usage.total_tokens);
  const input = amountIn(usage.prompt_tokens ?? usage.input_tokens);
  const written = amountIn(usage.completion_tokens ?? usage.output_tokens);
  // No prompt has no tokens: a server that says so is not counting.
  if (!input || (written === undefined && total === undefined)) return null;
  // Gemini and xAI bill thinking that they count only in the total.
  const tokens: Tokens = { input, output: Math.max(written ?? 0, (total ?? 0) - input) };
  const read = fieldsOf(usage.prompt_tokens_details ?? usage.input_tokens_details);
  const cached = amountIn(read.cached_tokens ?? usage.prompt_cache_hit_tokens ?? usage.num_cached_tokens);
  const stored = amountIn(read.cache_write_tokens);
  const details = fieldsOf(usage.completion_tokens_details ?? usage.output_tokens_details);
  const reasoning = amountIn(details.reasoning_tokens) || tokens.output - (written ?? tokens.output);
  if (cached) tokens.cached = Math.min(cached, input);
  if (stored) tokens.cache_write = Math.min(stored, input - (tokens.cached ?? 0));
  if (reasoning) tokens.reasoning = Math.min(reasoning, tokens.output);
  return tokens;
}

/** The price that OpenRouter or Pulze put on the call. */
function reportedCost(body: Body): number | undefined {
  const usage = fieldsOf(body.usage);
  const fee = amountIn(usage.cost);
  if (fee === undefined) return amountIn(fieldsOf(fieldsOf(body.metadata).costs).total_tokens);
  if (!usage.is_byok) return fee;
  // With the user's own provider key, `cost` is only OpenRouter's fee.
  const upstream = amountIn(fieldsOf(usage.cost_details).upstream_inference_cost);
  return upstream === undefined ? undefined : fee + upstream;
}

export function toolCallOf(id: unknown, { name, arguments: given }: Body, index: number): ToolCall {
  return { id: stringIn(id) || `call_${index}`, name: stringIn(name), arguments: argumentsIn(given) };
}

/** A tool's scripted replies are the test's answers, so the model never sees them. */
export function declare({ name, description, parameters }: Tool) {
  return { name, description, parameters: parameters ?? { type: "object", properties: {} } };
}

export function invocation({ name, arguments: given }: ToolCall) {
  return { name, arguments: typeof given === "string" ? given : JSON.stringify(given ?? {}) };
}

type Attachment = Extract<Part, { base64: string }>;

export const dataUrl = ({ mediaType, base64 }: Attachment) => `data:${mediaType};base64,${base64}`;

/** A file with no name is refused. */
export const inlineFile = (file: Attachment) => ({ filename: file.name ?? "file.pdf", file_data: dataUrl(file) });

export function withStrictness({ name, schema }: NonNullable<Request["schema"]>) {
  return { name, schema, strict: schema.type === "object" && isStrict(schema) };
}

/** OpenAI promises a shape only if every object is closed and requires all its fields; it refuses any other as strict. */
function isStrict(node: unknown): boolean {
  if (typeof node !== "object" || node === null) return true;
  const { type, properties = {}, required, additionalProperties } = node as Body;
  if (["allOf", "oneOf", "not", "if"].some((keyword) => keyword in node)) return false;
  const complete = Object.keys(properties ?? {}).every((name) => Array.isArray(required) && required.includes(name));
  if (type === "object" && !(complete && additionalProperties === false)) return false;
  return Object.values(node).every(isStrict);
}
