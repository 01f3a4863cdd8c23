import { CaseError } from "../../core/errors.js";
import { amountIn, argumentsIn, asText, fieldsOf, recordsIn, stringIn } from "../../core/loose-json.js";
import type { ToolCall } from "../../core/suite.js";
import type { Reply, Tokens } from "../../core/target.js";
import { withThinkingApart } from "../../core/thinking.js";
import type { Dialect } from "./dialect.js";
import { endingOf, refuseNonAnswer } from "./endings.js";

type Body = Record<string, unknown>;
export type Bill = Pick<Reply, "tokens" | "cost_usd" | "latency_ms">;

/** The answer in a successful body. Throws a `CaseError`, with what was paid for, when there is none. */
export function readReply(body: Body, api: Dialect["api"], model: string, bill: Bill): Reply {
  if (api === "embeddings") return { output: String(cosine(body)), ...bill };
  const { text, said, thoughts, calls, finish } = api === "chat" ? readChat(body) : readResponses(body);
  const reply: Reply = { output: text, ...bill };
  if (thoughts.trim()) reply.thinking = thoughts.trim();
  if (endingOf(finish) === "cut") reply.truncated = true;
  if (calls.length > 0) reply.tool_calls = calls;
  const chosen =
    stringIn(fieldsOf(fieldsOf(body.metadata).model).namespace) || (ROUTER.test(model) && stringIn(body.model));
  if (chosen) reply.answered_by = chosen;

  const split = withThinkingApart(reply);
  refuseNonAnswer(split, finish, said);
  return split;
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
  const cached = amountIn(read.cached_tokens ?? usage.prompt_cache_hit_tokens);
  const details = fieldsOf(usage.completion_tokens_details ?? usage.output_tokens_details);
  const reasoning = amountIn(details.reasoning_tokens) || tokens.output - (written ?? tokens.output);
  if (cached) tokens.cached = Math.min(cached, input);
  if (reasoning) tokens.reasoning = Math.min(reasoning, tokens.output);
  return tokens;
}

/** The price that OpenRouter or Pulze put on the call. */
export function reportedCost(body: Body): number | undefined {
  const usage = fieldsOf(body.usage);
  const fee = amountIn(usage.cost);
  if (fee === undefined) return amountIn(fieldsOf(fieldsOf(body.metadata).costs).total_tokens);
  if (!usage.is_byok) return fee;
  // With the user's own provider key, `cost` is only OpenRouter's fee.
  const upstream = amountIn(fieldsOf(usage.cost_details).upstream_inference_cost);
  return upstream === undefined ? undefined : fee + upstream;
}

const ROUTER = /(^|\/)(auto|pulze|model-router)$/;

function readChat(body: Body) {
  const [choice] = recordsIn(body.choices);
  if (!choice?.message && !choice?.finish_reason) throw noAnswer("choices");
  const message = fieldsOf(choice.message);
  const parts = recordsIn(message.content);
  const isThought = ({ type }: Body) => type === "thinking" || type === "reasoning";
  const thoughts = parts.filter(isThought).map((part) => joinText(part.thinking ?? part.text));
  const calls = recordsIn(message.tool_calls).map((call, index) => toolCall(call.id, fieldsOf(call.function), index));
  // Some servers send an empty one with every reply.
  if (fieldsOf(message.function_call).name)
    calls.push(toolCall(undefined, fieldsOf(message.function_call), calls.length));
  return {
    text: stringIn(message.content) || joinText(parts.filter((part) => !isThought(part))) || stringIn(message.refusal),
    said: typeof message.content === "string" || parts.length > 0,
    thoughts: stringIn(message.reasoning_content) || stringIn(message.reasoning) || thoughts.join("\n\n"),
    calls,
    finish: asText(choice.finish_reason ?? ""),
  };
}

function readResponses(body: Body) {
  if (!Array.isArray(body.output)) throw noAnswer("output");
  const of = (type: string) => recordsIn(body.output).filter((item) => item.type === type);
  // What a model says on its way to a final answer is no part of that answer.
  const hasFinal = of("message").some(({ phase }) => phase === "final_answer");
  const asides = of("message").filter(({ phase }) => hasFinal && phase === "commentary");
  const messages = of("message").filter((message) => !asides.includes(message));
  return {
    text: joinText(messages.flatMap(({ content }) => content)),
    said: messages.length > 0,
    thoughts: joinText([...of("reasoning"), ...asides].flatMap(({ summary, content }) => [summary, content].flat())),
    calls: of("function_call").map((call, index) => toolCall(call.call_id, call, index)),
    finish: stringIn(fieldsOf(body.incomplete_details).reason) || stringIn(body.status),
  };
}

function joinText(parts: unknown): string {
  const texts = recordsIn(parts).map(({ text, refusal }) => stringIn(text) || stringIn(refusal));
  return stringIn(parts) || texts.join("");
}

function toolCall(id: unknown, { name, arguments: given }: Body, index: number): ToolCall {
  return { id: stringIn(id) || `call_${index}`, name: stringIn(name), arguments: argumentsIn(given) };
}

function cosine(body: Body): number {
  const [a, b] = recordsIn(body.data).map(({ embedding }) => embedding);
  if (!Array.isArray(a) || !Array.isArray(b) || a.length !== b.length) throw noAnswer("pair of embeddings");
  const dot = (x: number[], y: number[]) => x.reduce((sum, value, i) => sum + value * (y[i] as number), 0);
  const value = dot(a, b) / Math.sqrt(dot(a, a) * dot(b, b));
  if (!Number.isFinite(value)) throw noAnswer("usable embeddings");
  return Math.max(-1, Math.min(1, value));
}

function noAnswer(missing: string): CaseError {
  return new CaseError(
    "server",
    `The server's reply has no ${missing}. Check that the base URL is an OpenAI-compatible API.`,
  );
}
