import { CaseError } from "../../core/errors.js";
import { amountIn, asText, fieldsOf, recordsIn, stringIn } from "../../core/loose-json.js";
import { blocksIn, langChainMessage, readMessage } from "../../core/read-messages.js";
import type { Tokens } from "../../core/target.js";
import { type Part, partsOf } from "../../core/transcript.js";
import type { ApiAdapter, Body } from "../models/adapters/adapter.js";
import { readTokens } from "../models/adapters/openai.js";
import { openAiChat } from "../models/adapters/openai-chat.js";
import { openAiResponses } from "../models/adapters/openai-responses.js";
import { responseWith } from "../models/api-errors.js";

/** One message that an app's SDK gave it. The figures are those of the model call that made it. */
export interface Step {
  role?: string;
  parts: Part[];
  finish?: string;
  tokens?: Tokens | null;
  cost?: number;
  model?: string;
}

/** The way to read a value that bears an SDK's own marks. Nothing, for an app's own JSON with some of the same keys. */
export function readerFor(value: unknown): (() => Step | Promise<Step>) | undefined {
  const body = fieldsOf(value);
  const { object, type, role, content } = body;
  if (object === "response" && Array.isArray(body.output)) return () => readResponse(body);
  // The app has added its own report, which is the one to believe.
  if ("output" in body || (object && "tool_calls" in body)) return undefined;
  if (object === "chat.completion" && Array.isArray(body.choices)) return () => readWith(openAiChat, body);
  if (type === "message" && Array.isArray(content) && "stop_reason" in body) return () => readAnthropic(body);
  if (Array.isArray(content) && body.finishReason && body.response) return () => readAiSdkStep(body);
  const fromLangChain = langChainMessage(body);
  if (fromLangChain) return () => readLangChain(fromLangChain);
  const isMessage = ROLES.test(stringIn(role)) && Object.keys(body).every((key) => MESSAGE_KEYS.test(key));
  return isMessage && ("content" in body || body.tool_calls) ? () => readMessage(body) : undefined;
}

const ROLES = /^(system|developer|user|assistant|tool)$/;
const MESSAGE_KEYS =
  /^(role|content|name|refusal|annotations|audio|parsed|tool_calls|tool_call_id|function_call|reasoning\w*|provider\w*|extra_content)$/;

/** The error that a system passed on. It is the system's failure, whatever its own provider called it. */
export function passedOn(error: unknown): CaseError {
  return new CaseError("crash", `The system returned an error: ${asText(fieldsOf(error).message ?? error)}`);
}

async function readWith(adapter: ApiAdapter, body: Body): Promise<Step> {
  const error = body.error || recordsIn(body.choices)[0]?.error;
  if (error) throw passedOn(error);
  const asked = { host: "The system", model: "", keyAdvice: "" };
  const answer = await adapter.read(responseWith(body), asked);
  if ("lacks" in answer) throw new CaseError("crash", `The system returned a completion with no ${answer.lacks}.`);
  const { message, said, finish, tokens, cost } = answer;
  const parts = partsOf(message)
    .filter((part) => part.type !== "text" || part.text || said)
    .map(({ provider, ...part }) => part);
  return { role: "assistant", parts, finish, tokens, cost, model: stringIn(body.model) };
}

/** The adapter leaves out the tools that the provider ran itself, which are the app's calls all the same. */
async function readResponse(body: Body): Promise<Step> {
  const step = await readWith(openAiResponses, body);
  const calls = blocksIn(body.output).filter(({ type }) => type === "tool_call" || type === "tool_result");
  return { ...step, parts: [...step.parts.filter(({ type }) => type !== "tool_call"), ...calls] };
}

function readAnthropic({ content, stop_reason, usage, model }: Body): Step {
  const counts = fieldsOf(usage);
  const [cached, written] = [counts.cache_read_input_tokens, counts.cache_creation_input_tokens];
  // Anthropic counts the cache apart from the input.
  const input = (amountIn(counts.input_tokens) ?? Number.NaN) + (amountIn(cached) ?? 0) + (amountIn(written) ?? 0);
  const tokens = tokensOf(input, counts.output_tokens, cached, written);
  const finish = stringIn(stop_reason) || "no ending";
  return { role: "assistant", parts: blocksIn(content), finish, tokens, model: stringIn(model) };
}

function readAiSdkStep({ content, finishReason, usage, response }: Body): Step {
  const { inputTokens, outputTokens, inputTokenDetails, outputTokenDetails, ...older } = fieldsOf(usage);
  const { cacheReadTokens = older.cachedInputTokens, cacheWriteTokens } = fieldsOf(inputTokenDetails);
  const { reasoningTokens = older.reasoningTokens } = fieldsOf(outputTokenDetails);
  return {
    role: "assistant",
    parts: blocksIn(content),
    finish: stringIn(finishReason),
    tokens: tokensOf(inputTokens, outputTokens, cacheReadTokens, cacheWriteTokens, reasoningTokens),
    model: stringIn(fieldsOf(response).modelId),
  };
}

/** Each of LangChain's providers has its own name and place for it. */
export function langChainEnding({ response_metadata, additional_kwargs }: Body): string {
  const all = { ...fieldsOf(additional_kwargs), ...fieldsOf(response_metadata) };
  const { stopReason = fieldsOf(all.messageStop).stopReason, incomplete_details: cut } = all;
  const words = [all.finish_reason, all.finishReason, all.stop_reason, stopReason, all.done_reason];
  return stringIn([...words, fieldsOf(cut).reason, all.status].find(stringIn));
}

function readLangChain(message: Body): Step {
  const { role = "user", parts } = readMessage(message);
  if (role !== "assistant") return { role, parts };
  const [more, about] = [fieldsOf(message.additional_kwargs), fieldsOf(message.response_metadata)];
  const usage = fieldsOf(message.usage_metadata);
  const [read, written] = [fieldsOf(usage.input_token_details), fieldsOf(usage.output_token_details)];
  const tokens = tokensOf(
    usage.input_tokens,
    usage.output_tokens,
    read.cache_read,
    read.cache_creation,
    written.reasoning,
  );
  const model = stringIn(about.model_name ?? about.model ?? more.model);
  return { role: "assistant", parts, finish: langChainEnding(message), tokens, model };
}

function tokensOf(input: unknown, output: unknown, cached: unknown, written: unknown, reasoning?: unknown) {
  const input_tokens_details = { cached_tokens: cached, cache_write_tokens: written };
  const output_tokens_details = { reasoning_tokens: reasoning };
  return readTokens({
    usage: { input_tokens: input, output_tokens: output, input_tokens_details, output_tokens_details },
  });
}
