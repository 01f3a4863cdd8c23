import type {
  LanguageModelV3GenerateResult,
  LanguageModelV3StreamResult,
  LanguageModelV3Usage,
  LanguageModelV3Content as SdkContent,
  LanguageModelV3Message as SdkMessage,
  SharedV3ProviderOptions,
} from "@ai-sdk/provider";
import { CaseError } from "../../../core/errors.js";
import { argumentsIn, fieldsOf, stringIn } from "../../../core/loose-json.js";
import type { Request, Tokens } from "../../../core/target.js";
import { type Part, partsOf, textOf } from "../../../core/transcript.js";
import { type Asked, brokenOff, readBody, responseWith } from "../api-errors.js";
import type { Answer, OnDelta } from "./adapter.js";

/** Our transcript as the AI SDK's. System messages go first, the only place where all of these APIs take them. */
export function toPrompt({ messages, shared }: Request, cacheMark?: SharedV3ProviderOptions): SdkMessage[] {
  const calls: { toolCallId: string; toolName: string }[] = [];
  let answered = 0;
  const write = (part: Part): SdkPart | [] => {
    const providerOptions = part.provider as SharedV3ProviderOptions | undefined;
    switch (part.type) {
      case "text":
        return { type: "text", text: part.text, providerOptions };
      case "thinking":
        return providerOptions ? { type: "reasoning", text: part.text, providerOptions } : [];
      case "image":
      case "file":
        // With no name, since Bedrock refuses most names that a file can have.
        return { type: "file", mediaType: part.mediaType, data: part.base64 };
      case "tool_call": {
        const call = { toolCallId: part.call.id ?? `call_${calls.length}`, toolName: part.call.name };
        calls.push(call);
        return { type: "tool-call", ...call, input: part.call.arguments ?? {}, providerOptions };
      }
      case "tool_result": {
        const next = calls[answered++];
        const call = part.id ? calls.findLast(({ toolCallId }) => toolCallId === part.id) : next;
        if (!call) throw new CaseError("invalid_case", "The history has a tool's result, and no call before it.");
        return { type: "tool-result", ...call, output: { type: "text", value: part.text } };
      }
    }
  };
  const system = messages.filter(({ role }) => role === "system").map(textOf);
  const turns = messages.filter(({ role }) => role !== "system");
  const prompt = [
    ...system.map((content) => ({ role: "system", content })),
    ...turns.map((message) => ({ role: message.role, content: partsOf(message).flatMap(write) })),
  ] as SdkMessage[];
  const length = shared === "history" ? prompt.findLastIndex(({ role }) => role === "user") : system.length;
  const last = shared && shared !== "tools" && prompt[length - 1];
  if (last) last.providerOptions = cacheMark;
  return prompt;
}

type SdkPart = Exclude<SdkMessage["content"], string>[number];
type Block = Extract<SdkContent, { type: "text" | "reasoning" }>;
type SdkReply = Pick<LanguageModelV3GenerateResult, "content" | "finishReason" | "usage">;

/** Where a model takes no schema, the packages make it call a tool of this name, whose arguments are the answer. */
export const JSON_TOOL = "json";

export function toAnswer({ content, finishReason, usage }: SdkReply, { structured, goesOn }: Asked): Answer {
  // A call that the provider made itself, such as a search, is not ours to answer.
  const calls = content.filter((part) => part.type === "tool-call").filter((call) => !call.providerExecuted);
  const json = structured ? calls.find(({ toolName }) => toolName.split("<|")[0] === JSON_TOOL) : undefined;
  const parts = content.flatMap((part): Part | [] => {
    // Only a message that is sent back is made larger to store.
    const provider = (goesOn || calls.length > 0) && !json ? part.providerMetadata : undefined;
    if (part === json) return { type: "text", text: json.input };
    if (part.type === "text" || part.type === "reasoning") {
      return { type: part.type === "text" && !json ? "text" : "thinking", text: part.text, provider };
    }
    if (part.type !== "tool-call" || part.providerExecuted || json) return [];
    const call = { id: part.toolCallId, name: part.toolName, arguments: argumentsIn(part.input) };
    return { type: "tool_call", call, provider };
  });
  // These APIs always say how a reply ended, and a blocked prompt can have any reason.
  const { raw = "no ending", unified } = finishReason;
  const finish = unified === "content-filter" ? `filtered: ${raw}` : raw || "no ending";
  const said = parts.some(({ type }) => type === "text");
  return { message: { role: "assistant", content: parts }, finish, said, tokens: tokensIn(usage) };
}

function tokensIn({ inputTokens: read, outputTokens: written }: LanguageModelV3Usage): Tokens | null {
  if (!read.total || written.total === undefined) return null;
  const tokens: Tokens = { input: read.total, output: written.total };
  if (read.cacheRead) tokens.cached = read.cacheRead;
  if (read.cacheWrite) tokens.cache_write = read.cacheWrite;
  if (written.reasoning) tokens.reasoning = written.reasoning;
  return tokens;
}

/** A stream's pieces as one reply. Throws a `CaseError` for one that fails or lacks its ending. */
export async function gatherStream(
  start: () => PromiseLike<LanguageModelV3StreamResult>,
  asked: Asked,
  onDelta: OnDelta,
): Promise<SdkReply> {
  const content: SdkContent[] = [];
  const blocks = new Map<string, Block>();
  let ending: Omit<SdkReply, "content"> | undefined;
  try {
    for await (const part of (await start()).stream) {
      if (part.type === "error") throw part.error;
      if (part.type === "finish") ending = part;
      else if (part.type === "tool-input-start") onDelta("tool_call", part.toolName);
      else if (part.type === "tool-call") content.push(part);
      else if ("id" in part && /^(text|reasoning)-/.test(part.type)) {
        const type = part.type.startsWith("text") ? "text" : "reasoning";
        const block: Block = blocks.get(type + part.id) ?? { type, text: "" };
        if (!blocks.has(type + part.id)) content.push(block);
        blocks.set(type + part.id, block);
        if ("providerMetadata" in part) block.providerMetadata = part.providerMetadata ?? block.providerMetadata;
        if (!("delta" in part)) continue;
        block.text += part.delta;
        onDelta(type === "text" ? "text" : "thinking", part.delta);
      }
    }
  } catch (thrown) {
    // The server's own errors are plain data, or have a status. Any other is the package's, at a piece that was cut.
    const { message, type, statusCode: code } = fieldsOf(thrown);
    if (thrown instanceof Error && !(Number(code) >= 400)) throw brokenOff(asked);
    readBody(responseWith({ error: { message: stringIn(message), type, code } }), asked);
  }
  if (!ending?.finishReason.raw) throw brokenOff(asked);
  return { ...ending, content };
}
