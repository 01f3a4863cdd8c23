import { asText, fieldsOf, recordsIn } from "../../../core/loose-json.js";
import { splitThinking } from "../../../core/thinking.js";
import {
  hasAttachment,
  isChat,
  type Message,
  type Part,
  type ProviderData,
  partsOf,
  toChat,
} from "../../../core/transcript.js";
import type { Asked } from "../api-errors.js";
import type { Body, Content } from "./adapter.js";
import { dataUrl, declare, inlineFile, invocation, openAiAdapter, toolCallOf, withStrictness } from "./openai.js";
import { isThought, joinChatStream, wordsIn } from "./openai-streams.js";

/** Chat completions, which nearly every server has. */
export const openAiChat = openAiAdapter(
  "/chat/completions",
  ({ messages, tools, schema }, { temperature, max_tokens, reasoning_effort, extra_body }, dialect, stream) => {
    const fields: Body = { messages: messages.map(writeMessage) };
    if (temperature !== undefined) fields.temperature = temperature;
    if (max_tokens !== undefined) fields[dialect.capField] = max_tokens;
    if (reasoning_effort) fields.reasoning_effort = reasoning_effort;
    if (stream && !dialect.without?.includes("stream_options")) fields.stream_options = { include_usage: true };
    if (tools?.length) fields.tools = tools.map((tool) => ({ type: "function", function: declare(tool) }));
    if (schema && dialect.schema) fields.response_format = { type: "json_schema", json_schema: withStrictness(schema) };
    return Object.assign(fields, extra_body);
  },
  readChoice,
  joinChatStream,
);

function writeMessage(message: Message) {
  const { role, content, tool_calls, tool_call_id } = toChat(message);
  if (role === "tool") return { role, content, tool_call_id };
  if (hasAttachment(message)) return { role, content: partsOf(message).flatMap(writePart) };
  const asItCame = !isChat(message) && message.provider?.chat;
  if (!tool_calls?.length) return { role, content, ...asItCame };
  const calls = partsOf(message)
    .filter((part) => part.type === "tool_call")
    .map(({ call, provider }) => ({ id: call.id, type: "function", function: invocation(call), ...provider?.chat }));
  return { role, content: content || null, tool_calls: calls, ...asItCame };
}

function writePart(part: Part): Body | [] {
  if (part.type === "image") return { type: "image_url", image_url: { url: dataUrl(part), ...part.provider?.openai } };
  if (part.type === "file") return { type: "file", file: inlineFile(part) };
  return part.type === "text" && part.text ? { type: "text", text: part.text } : [];
}

function readChoice(body: Body, { goesOn }: Asked): Content {
  const [choice] = recordsIn(body.choices);
  if (!choice?.message && !choice?.finish_reason) return { lacks: "choices" };
  const message = fieldsOf(choice.message);
  const { content, reasoning_content, reasoning, reasoning_details, extra_content, ...asks } = message;
  const pieces = recordsIn(content);
  const { text, thinking } = wordsIn(message);
  const calls = recordsIn(asks.tool_calls);
  // Some servers send an empty one with every reply.
  if (fieldsOf(asks.function_call).name) calls.push({ function: asks.function_call });
  const ending = { finish: asText(choice.finish_reason ?? ""), said: typeof content === "string" || pieces.length > 0 };
  // Only a message that is sent back is made larger to store.
  const isSentBack = goesOn || calls.length > 0;
  if (!thinking && !isSentBack) return { message: { role: "assistant", content: text }, ...ending };

  const parts: Part[] = thinking ? [{ type: "thinking", text: thinking }] : [];
  if (text) parts.push({ type: "text", text });
  for (const [at, { id, function: called, extra_content }] of calls.entries()) {
    parts.push({ type: "tool_call", call: toolCallOf(id, fieldsOf(called), at), provider: kept({ extra_content }) });
  }
  // The chat template of gpt-oss refuses its own channel marks in a message.
  const thinksInContent = pieces.some(isThought) || (splitThinking(text) && !text.includes("<|channel|>"));
  const asItCame = {
    reasoning_content,
    reasoning,
    reasoning_details,
    extra_content,
    content: thinksInContent ? content : null,
  };
  return {
    message: { role: "assistant", content: parts, provider: isSentBack ? kept(asItCame) : undefined },
    ...ending,
  };
}

/** DeepSeek refuses a tool loop without its `reasoning_content`, and Gemini one without its signature in `extra_content`. */
function kept(fields: Body): ProviderData | undefined {
  const given = Object.entries(fields).filter(([, value]) => value != null);
  return given.length > 0 ? { chat: Object.fromEntries(given) } : undefined;
}
