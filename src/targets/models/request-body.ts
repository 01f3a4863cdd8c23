import { CaseError } from "../../core/errors.js";
import { fieldsOf, isRecord } from "../../core/loose-json.js";
import type { Message, ModelParams, ToolCall } from "../../core/suite.js";
import type { Request } from "../../core/target.js";
import type { Dialect } from "./dialect.js";

/** What is sent for a request. It holds only what the user set: reasoning models refuse most defaults. */
export function buildCall(model: string, request: Request, params: ModelParams, dialect: Dialect): ApiCall {
  if (params.extra_body?.stream)
    throw new CaseError("bad_request", 'Replies are read whole: take "stream" out of extra_body.');
  const fields = FIELDS[dialect.api](request, params, dialect);
  const extra = dialect.api === "responses" ? forResponses(params.extra_body) : params.extra_body;
  return { path: PATHS[dialect.api], body: { model, ...fields, ...extra } };
}

export interface ApiCall {
  path: string;
  body: Record<string, unknown>;
}

const CAP_FIELDS = ["max_tokens", "max_completion_tokens", "max_output_tokens"] as const;

/** The largest token cap among a body's fields. */
export function capIn(body: Record<string, unknown> = {}): number | undefined {
  const caps = CAP_FIELDS.map((field) => body[field]).filter((cap) => typeof cap === "number");
  return caps.length > 0 && Math.min(...caps) > 0 ? Math.max(...caps) : undefined;
}

const PATHS = { chat: "/chat/completions", responses: "/responses", embeddings: "/embeddings" };
const FIELDS = {
  chat: chatFields,
  responses: responsesFields,
  embeddings: ({ messages }: Request) => ({ input: messages.map(({ content }) => content), encoding_format: "float" }),
};

function chatFields({ messages, tools, schema }: Request, { temperature, max_tokens }: ModelParams, dialect: Dialect) {
  const fields: Record<string, unknown> = { messages: messages.map(chatMessage) };
  if (temperature !== undefined) fields.temperature = temperature;
  if (max_tokens !== undefined) fields[dialect.capField] = max_tokens;
  if (tools?.length) fields.tools = tools.map((tool) => ({ type: "function", function: declare(tool) }));
  if (schema && dialect.schema) fields.response_format = { type: "json_schema", json_schema: withStrictness(schema) };
  return fields;
}

function chatMessage({ role, content, tool_calls, tool_call_id }: Message) {
  if (role === "tool") return { role, content, tool_call_id };
  if (!tool_calls?.length) return { role, content };
  const calls = tool_calls.map((call) => ({ id: call.id, type: "function", function: invocation(call) }));
  return { role, content: content || null, tool_calls: calls };
}

function responsesFields({ messages, tools, schema }: Request, params: ModelParams, dialect: Dialect) {
  const fields: Record<string, unknown> = { input: messages.flatMap(responsesItems), store: false };
  if (params.temperature !== undefined) fields.temperature = params.temperature;
  if (params.max_tokens !== undefined) fields.max_output_tokens = params.max_tokens;
  if (tools?.length) fields.tools = tools.map((tool) => ({ type: "function", ...declare(tool), strict: false }));
  if (schema && dialect.schema) fields.text = { format: { type: "json_schema", ...withStrictness(schema) } };
  return fields;
}

/** Fields that were written for chat completions, under the names that the Responses API has for them. */
function forResponses(written: Record<string, unknown> = {}) {
  const { response_format, verbosity, reasoning_effort: effort, ...body } = written;
  const unwrapped = (value: unknown, key: string) => {
    const { [key]: inner, ...outer } = fieldsOf(value);
    return isRecord(inner) ? { ...outer, ...inner } : value;
  };
  const format = response_format && fieldsOf(unwrapped(response_format, "json_schema"));
  const named = fieldsOf(format).type === "json_schema" ? { name: "reply", ...fieldsOf(format) } : format;
  if (format || verbosity) body.text = { format: named, verbosity, ...fieldsOf(body.text) };
  if (effort) body.reasoning = { effort, ...fieldsOf(body.reasoning) };
  if (Array.isArray(body.tools)) body.tools = body.tools.map((tool) => unwrapped(tool, "function"));
  if (body.tool_choice) body.tool_choice = unwrapped(body.tool_choice, "function");
  return body;
}

function responsesItems({ role, content, tool_calls = [], tool_call_id }: Message): object[] {
  if (role === "tool") return [{ type: "function_call_output", call_id: tool_call_id, output: content }];
  const calls = tool_calls.map((call) => ({ type: "function_call", call_id: call.id, ...invocation(call) }));
  return content || calls.length === 0 ? [{ role, content }, ...calls] : calls;
}

/** A tool's scripted replies are the test's answers, so the model never sees them. */
function declare({ name, description, parameters }: NonNullable<Request["tools"]>[number]) {
  return { name, description, parameters: parameters ?? { type: "object", properties: {} } };
}

function invocation({ name, arguments: given }: ToolCall) {
  return { name, arguments: typeof given === "string" ? given : JSON.stringify(given ?? {}) };
}

function withStrictness({ name, schema }: NonNullable<Request["schema"]>) {
  return { name, schema, strict: schema.type === "object" && isStrict(schema) };
}

/** OpenAI promises a shape only if every object is closed and requires all its fields; it refuses any other as strict. */
function isStrict(node: unknown): boolean {
  if (typeof node !== "object" || node === null) return true;
  const { type, properties = {}, required, additionalProperties } = node as Record<string, unknown>;
  if (["allOf", "oneOf", "not", "if"].some((keyword) => keyword in node)) return false;
  const complete = Object.keys(properties ?? {}).every((name) => Array.isArray(required) && required.includes(name));
  if (type === "object" && !(complete && additionalProperties === false)) return false;
  return Object.values(node).every(isStrict);
}
