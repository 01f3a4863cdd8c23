import { brotliDecompressSync, constants, inflateRawSync, unzipSync } from "node:zlib";
import { hashOf } from "../../core/hash.js";
import { amountIn, fieldsOf, isRecord, jsonIn, recordsIn, stringIn, valueAt } from "../../core/loose-json.js";
import { blocksIn, readMessage } from "../../core/read-messages.js";
import { maskUrlFields } from "../../core/secrets.js";
import type { Tokens } from "../../core/target.js";
import { withThinkingApart } from "../../core/thinking.js";
import { type Part, partsOf } from "../../core/transcript.js";
import type { Body, Dialect } from "../models/adapters/adapter.js";
import { capIn, readTokens } from "../models/adapters/openai.js";
import { readBody } from "../models/api-errors.js";
import { mostTokens } from "../models/budget.js";
import { ADAPTERS, firstDialect } from "../models/dialect.js";
import { followStream } from "../models/follow-stream.js";
import { PROVIDERS, providerNamed } from "../models/providers.js";
import { ownerOf, type Route, routeAt } from "../models/route.js";
import { isLoopback } from "../network/destination.js";
import { eventsInBody, joinStream } from "../systems/read-stream.js";
import { readerFor } from "../systems/sdk-messages.js";
import { type Head, MODEL_PATH, type Sent } from "./protocol.js";

/** An app's request to a model. */
export interface ModelRequest extends Sent {
  /** Absent for an API that no adapter reads, such as one for images. */
  api?: Dialect["api"];
  route: Route;
  json: Body;
}

/** Nothing, for other traffic at a path like a model's, such as a chat service's `/messages`. */
export function readRequest(sent: Sent): ModelRequest | undefined {
  const json = jsonIn(sent.body);
  if (!isRecord(json) || !URL.canParse(sent.url)) return undefined;
  const url = new URL(sent.url);
  const [, inPath] = /\/(?:models?|deployments)\/([^/]+?)(?::[a-zA-Z]+$|\/)/.exec(url.pathname) ?? [];
  const named = stringIn(json.model).replace(/^models\//, "") || inPath?.replace(/%(3A|2F|40)/gi, decodeURIComponent);
  const model = named ?? sent.headers["ai-language-model-id"] ?? sent.headers["ai-model-id"];
  const [, api, field] = APIS.find(([path]) => path.test(url.pathname)) ?? [];
  const isLlamaCpp = api === "chat" && Array.isArray(json.messages);
  if ((!model && !isLlamaCpp) || (field && !(field in json) && api !== "responses")) return undefined;
  const provider =
    api === "bedrock"
      ? providerNamed(api)
      : (ownerOf(url) ?? PROVIDERS.find(({ cloud }) => cloud?.hosts.test(url.origin)));
  const base = url.origin + url.pathname.replace(MODEL_PATH, "").replace(/\/chat$|\/models?\/[^/]+$/, "");
  const route = routeAt({ url: base, query: "", namedBy: "file", keyVariables: [], provider }, model ?? url.host);
  return {
    url: sent.url,
    headers: sent.headers,
    body: sent.body,
    json,
    route,
    api: api === "anthropic" && !json.model && !json.anthropic_version ? undefined : api,
  };
}

/** With a field that every request of the API has. */
const APIS: [RegExp, Dialect["api"], string?][] = [
  [/\/chat\/completions\/?$/, "chat", "messages"],
  [/\/responses\/?$/, "responses"],
  [/\/embeddings\/?$|embedContents?$/i, "embeddings"],
  [/\/messages\/?$/, "anthropic", "messages"],
  [/rawPredict$|\/invoke$/i, "anthropic"],
  [/generateContent$/i, "gemini", "contents"],
  [/\/converse(-stream)?$/, "bedrock"],
];

/** All that decides the reply, and no key. A session's id, and a port that the system gave out, differ from run to run. */
export function hashOfRequest({ url, headers, body }: Sent, session?: string): string {
  const address = new URL(maskUrlFields(url));
  if (isLoopback(address) && Number(address.port) >= 32_768) address.port = "";
  const choosing = Object.entries(headers).filter(([name]) => /beta|model|provider|deployment|^anthropic-v/.test(name));
  return hashOf([address.href, choosing.sort(), session ? body.replaceAll(session, "") : body], 32);
}

/** The most that it can be billed for, and the body that gives it a token cap where it has none. */
export function withinCap(request: ModelRequest, cap: number): { most: Tokens; body?: string } {
  const { api, json, body, route, headers } = request;
  const [holder, field] =
    api === "gemini"
      ? ["generation_config" in json ? "generation_config" : "generationConfig", "maxOutputTokens"]
      : api === "bedrock"
        ? ["inferenceConfig", "maxTokens"]
        : ["", api === "responses" ? "max_output_tokens" : firstDialect(route).capField];
  const settings = holder ? fieldsOf(json[holder]) : json;
  const own = api === "embeddings" ? 0 : (capIn(settings) ?? amountIn(settings[field]));
  // A signature covers the body.
  const canCap = own === undefined && api !== undefined && !headers.authorization?.startsWith("AWS4");
  const replies = amountIn(settings.n ?? settings.candidateCount) || 1;
  const words = body.replace(/[\w+/]{2000,}=*/g, (run) => (api === "embeddings" ? run : ""));
  const most = mostTokens({
    path: "",
    body: Object(jsonIn(words) ?? json),
    mostOutput: (own ?? (canCap ? cap : LONGEST_REPLY)) * replies,
  });
  if (words !== body || HELD_ELSEWHERE.test(body)) most.input += UNSEEN_INPUT;
  if (!canCap) return { most };
  if (holder) return { most, body: JSON.stringify({ ...json, [holder]: { ...settings, [field]: cap } }) };
  // Added as text, since parsing would round a large number such as a seed.
  return {
    most,
    body: field in json ? JSON.stringify({ ...json, [field]: cap }) : body.replace(/\}\s*$/, `,"${field}":${cap}}`),
  };
}

const LONGEST_REPLY = 128_000;
/** For input that the body's size does not bound: an image, a stored conversation, or what a provider's own tool reads. */
const UNSEEN_INPUT = 200_000;
const HELD_ELSEWHERE =
  /"(previous_response_id|conversation|file_id|file_url|image_url|cachedContent|fileData|inlineData|s3Location|googleSearch|web_search_options)": ?["{]|"type": ?"(item_reference|image|document|mcp|(web|file)_(search|fetch)\w*|code_(interpreter|execution)\w*)"/;

export type ToolResult = Extract<Part, { type: "tool_result" }>;

/** The tools' results that a request brings: those after the model last spoke. */
export function resultsIn({ json }: ModelRequest): ToolResult[] {
  const results: Part[][] = [];
  for (const message of recordsIn(json.messages ?? json.contents ?? json.input).reverse()) {
    if (/^(assistant|model)$/.test(stringIn(message.role)) || /_call$/.test(stringIn(message.type))) break;
    const ofBedrock = recordsIn(message.content).flatMap(({ toolResult }) => {
      const { toolUseId, content, status } = fieldsOf(toolResult);
      const blocks = recordsIn(content).map(({ text, json }) => ({ type: "text", text: text ?? JSON.stringify(json) }));
      return toolResult ? { type: "tool_result", id: toolUseId, content: blocks, status } : [];
    });
    results.unshift(ofBedrock.length > 0 ? blocksIn(ofBedrock) : readMessage(message).parts);
  }
  return results.flat().filter((part) => part.type === "tool_result");
}

/** What a model said, by the adapter of its API. Throws for an error, and for a stream that lacks its ending. */
export async function readResponse({ api, route, json }: ModelRequest, head: Head, bytes: Buffer) {
  let text = bytes.toString();
  if (!api || (api === "embeddings" && head.status < 300)) {
    if (head.status >= 300) readBody({ ...head, text }, { host: "", model: "", keyAdvice: "" });
    return { parts: [], tokens: readTokens(fieldsOf(jsonIn(text))), finish: "", unread: !api };
  }
  // The AI SDK asks for JSON through a tool of this name, which is none of the app's.
  const tools = recordsIn(json.tools ?? valueAt(json, "toolConfig.tools"));
  const structured = tools.some(({ name, toolSpec }) => (name ?? fieldsOf(toolSpec).name) === "json");
  const asked = { host: new URL(route.url).host, model: route.model, keyAdvice: "", structured };
  const { read, readStream } = ADAPTERS[api];
  const stream = head.status < 300 && readStream ? followStream(readStream, asked, undefined) : undefined;
  // Unless it is asked for events, Gemini streams a list.
  const listed = stream && text.startsWith("[") ? recordsIn(jsonIn(text)) : undefined;
  if (listed) text = listed.map((event) => `data: ${JSON.stringify(event)}\n\n`).join("");
  stream?.onChunk?.(listed ? Buffer.from(text) : bytes, 0);
  const answer = await (stream?.end() ?? read({ ...head, text }, asked));
  if ("lacks" in answer) return { ...answer, parts: [], finish: "", unread: true };
  const parts = withThinkingApart({ messages: [answer.message], tokens: null, cost_usd: null, latency_ms: null })
    .messages.flatMap(partsOf)
    .map(({ provider, ...part }): Part => part);
  return { ...answer, parts: [...(await runByProvider(text, head, parts)), ...parts], unread: false };
}

/** The adapters leave out a tool that the provider ran itself, such as a search, which is the app's call all the same. */
async function runByProvider(text: string, { headers }: Head, known: Part[]): Promise<Part[]> {
  if (!/"type": ?"((server|mcp)_tool_use|(?!function)\w+_call)"/.test(text)) return [];
  const events = eventsInBody(text, headers["content-type"] ?? "");
  const step = await readerFor(events ? await joinStream(events) : jsonIn(text))?.();
  const isKnown = (id?: string) => known.some((part) => part.type === "tool_call" && part.call.id === id);
  return (step?.parts ?? []).filter(
    (part) => part.type === "tool_result" || (part.type === "tool_call" && !isKnown(part.call.id)),
  );
}

/** As far as the bytes go, since the app may have stopped reading. */
export async function decompressed(bytes: Buffer, encoding = ""): Promise<Buffer> {
  if (encoding === "br") return brotliDecompressSync(bytes, { finishFlush: constants.BROTLI_OPERATION_FLUSH });
  if (encoding === "zstd") return Buffer.from((await import("hyparquet-compressors")).decompressZstd(bytes));
  if (!/gzip|deflate/.test(encoding) || bytes.length === 0) return bytes;
  const inflate = encoding === "deflate" && bytes[0] !== 0x78 ? inflateRawSync : unzipSync;
  return inflate(bytes, { finishFlush: constants.Z_SYNC_FLUSH });
}
