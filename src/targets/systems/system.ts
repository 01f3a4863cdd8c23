import { attachmentsIn, withBytes } from "../../core/attachment.js";
import { CaseError } from "../../core/errors.js";
import { amountIn, asText, fieldsOf, isRecord } from "../../core/loose-json.js";
import { OUTPUT_SCHEMA } from "../../core/output-schema.js";
import { readToolCall } from "../../core/read-messages.js";
import type { Tool } from "../../core/suite.js";
import type { ContextDocument, Reply, Request, Target, Tokens } from "../../core/target.js";
import { type ChatMessage, toChat } from "../../core/transcript.js";

/** What differs between a function, a command and an endpoint. */
export interface System extends Pick<Target, "call" | "close"> {
  /** For the run's header, so it holds no secret. */
  settings: Record<string, unknown>;
  /** Throws a `UsageError` if no call could work. */
  authorize(): Promise<void>;
  /** All in the spec that decides a reply. */
  definition: unknown;
  /** The absolute paths of its entry files. */
  files: string[];
}

/** What a system is told of a case, beside the user's last message. */
export interface SystemContext {
  /** The whole conversation, from the system prompt to the last message. */
  messages: ChatMessage[];
  /** The same in every turn of one case and repeat, and in no other. */
  session: string;
  system?: string;
  vars: Record<string, unknown>;
  tools?: Tool[];
  /** The images and PDFs that go with the last message. `path` is absolute. */
  attachments?: { name: string; media_type: string; path?: string; base64: string }[];
  /** The JSON Schema that the reply is checked against. */
  output_schema?: Record<string, unknown>;
}

/** A function gets the case's input as its file gives it, which may be an object. */
export function argumentsOf(request: Request): [input: string | Record<string, unknown>, context: SystemContext] {
  const [input, context] = inputOf(request);
  return [request.inputs ?? input, context];
}

export function inputOf(request: Request): [input: string, context: SystemContext] {
  const { tools, schema } = request;
  const attached = attachmentsIn(request.messages);
  const messages = request.messages.map(toChat);
  const system = messages.find(({ role }) => role === "system")?.content;
  const context: SystemContext = {
    messages,
    session: request.session?.id ?? "",
    system,
    vars: withBytes(request.vars ?? {}, attached),
    tools,
  };
  if (attached.length > 0) {
    context.attachments = attached.map(({ name, mediaType, path, base64 }) => ({
      name,
      media_type: mediaType,
      path,
      base64: base64(),
    }));
  }
  if (schema?.name === OUTPUT_SCHEMA) context.output_schema = schema.schema;
  return [messages.at(-1)?.content ?? "", context];
}

/** What a system returned, as a reply: text, `{ output, context, tool_calls, usage }`, or other data as JSON text. */
export function readReply(returned: unknown, latency_ms: number | null): Reply {
  const fields = isEnvelope(returned) ? returned : { output: returned };
  const calls = fields.tool_calls ?? fields.toolCalls;
  const tool_calls = calls == null ? undefined : [calls].flat().map(readToolCall);
  const output = fields.output ?? (tool_calls?.length ? (fields.content ?? "") : undefined);
  if (output === undefined) {
    const why = fields.error ? `an error: ${asText(fields.error)}` : "nothing. It must return text or { output }.";
    throw new CaseError("crash", `The system returned ${why}`);
  }
  const usage = fieldsOf(fields.usage ?? fields.tokenUsage);
  return {
    messages: [{ role: "assistant", content: asText(output), tool_calls }],
    calls_seen: tool_calls !== undefined,
    context: fields.context == null ? undefined : [fields.context].flat().map(readDocument),
    provider_response: isRecord(fields.provider_response) ? fields.provider_response : undefined,
    tokens: reportedTokens(usage),
    cost_usd: firstAmount(fields.cost_usd, fields.cost, usage.cost_usd, usage.cost) ?? null,
    latency_ms: latency_ms === null ? null : Math.round(latency_ms * 1000) / 1000,
  };
}

export function isEnvelope(value: unknown): value is Record<string, unknown> {
  const fields = fieldsOf(value);
  return "output" in fields || Array.isArray(fields.tool_calls ?? fields.toolCalls);
}

function readDocument(document: unknown): ContextDocument {
  const { id, source, metadata, text, content, pageContent, page_content } = fieldsOf(document);
  const name = id ?? fieldsOf(metadata).id ?? source ?? fieldsOf(metadata).source;
  const body = text ?? content ?? pageContent ?? page_content ?? document;
  return { id: name == null ? undefined : asText(name), text: asText(body) };
}

function reportedTokens(usage: Record<string, unknown>): Tokens | null {
  const count = (...names: string[]) =>
    firstAmount(...names.flatMap((name) => [usage[name], usage[`${name}_tokens`], usage[`${name}Tokens`]]));
  const input = count("input", "prompt");
  const output = count("output", "completion");
  return input === undefined || output === undefined ? null : { input, output };
}

function firstAmount(...values: unknown[]): number | undefined {
  return values.map(amountIn).find((amount) => amount !== undefined);
}

/** Returns text, `{ output, context, tool_calls, usage }`, an SDK's result, a stream or other JSON, or a promise of one. */
export type SystemFunction<Input = string> = (
  input: Input,
  context: SystemContext & { signal: AbortSignal },
) => unknown;
