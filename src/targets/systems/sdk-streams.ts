import { CaseError } from "../../core/errors.js";
import { fieldsOf, isRecord, recordsIn, stringIn } from "../../core/loose-json.js";
import { blocksIn, langChainMessage } from "../../core/read-messages.js";
import type { Body } from "../models/adapters/adapter.js";
import { type JoinStream, joinChatStream, joinResponsesStream, wordsIn } from "../models/adapters/openai-streams.js";
import { langChainEnding } from "./sdk-messages.js";

/**
 * Joins an SDK's events into what it would have returned unstreamed, so that one reader serves both: a message, or a
 * list where the stream shows every step. Nothing, for events of the app's own. Throws for a stream with no ending.
 */
export async function joinSdkStream(given: unknown[]): Promise<Body | Body[] | undefined> {
  const events = recordsIn(given).map((event) =>
    event.type === "chunk" && isRecord(event.chunk) ? event.chunk : event,
  );
  if (events.some(isAiSdkEvent)) return joinAiSdk(events);
  const format = FORMATS.find(({ owns }) => events.some(owns));
  if (!format) return undefined;
  // An agent passes on the streams of several model calls, one after another.
  const calls: Body[][] = [];
  for (const event of events.filter(format.owns)) {
    const last = calls.at(-1);
    if (last && !format.begins(event, last)) last.push(event);
    else calls.push([event]);
  }
  const joined = await Promise.all(calls.map(format.join));
  if (!joined.every(isRecord)) throw brokenOff();
  return joined.length === 1 ? joined[0] : joined;
}

export const brokenOff = () => new CaseError("crash", "The system's stream ended before its reply did.");

export const isSdkEvent = (event: Body) => event.type === "start" || FORMATS.some(({ owns }) => owns(event));

interface Format {
  owns(event: Body): boolean;
  /** Whether the event is the first of another model call. */
  begins(event: Body, before: Body[]): boolean;
  /** Nothing, if the call lacks its ending. */
  join(events: Body[]): Body | undefined | Promise<Body | undefined>;
}

const choiceOf = ({ choices }: Body) => recordsIn(choices)[0] ?? {};

const FORMATS: Format[] = [
  {
    owns: (event) => event.object === "chat.completion.chunk" || isRecord(choiceOf(event).delta) || isUsage(event),
    begins(event, before) {
      const delta = fieldsOf(choiceOf(event).delta);
      const saysMore = Object.values(wordsIn(delta)).some(Boolean) || recordsIn(delta.tool_calls).length > 0;
      return saysMore && before.slice(-3).some((each) => choiceOf(each).finish_reason);
    },
    join: joinChat,
  },
  {
    owns: ({ type }) => stringIn(type).startsWith("response."),
    begins: ({ type }) => type === "response.created",
    async join(events) {
      const response = await joinWith(joinResponsesStream, events);
      return response && { ...response, object: "response" };
    },
  },
  {
    owns: ({ type }) => /^(message|content_block)_(start|delta|stop)$/.test(stringIn(type)),
    begins: ({ type }) => type === "message_start",
    join: joinAnthropic,
  },
  {
    owns: (event) => langChainMessage(event) !== undefined,
    begins(event, before) {
      const [chunk = {}, ...last] = [event, ...before.slice(-3)].map(langChainMessage);
      if (![chunk, last.at(-1)].every(isAiChunk)) return true;
      const saysMore = [chunk.content, chunk.tool_call_chunks].some((each) => Object(each).length > 0);
      return saysMore && last.some((each) => each && isAiChunk(each) && langChainEnding(each));
    },
    join: (events) => joinLangChain(events.map((event) => langChainMessage(event) ?? {})),
  },
];

const isUsage = ({ choices, usage }: Body) => Array.isArray(choices) && choices.length === 0 && isRecord(usage);
const isAiChunk = (message?: Body) => message?.type === "AIMessageChunk";

function joinWith(join: JoinStream, events: Body[]) {
  return join([...events.map((event) => JSON.stringify(event)), "[DONE]"], () => {});
}

async function joinChat(events: Body[]): Promise<Body | undefined> {
  const completion = await joinWith(joinChatStream, events);
  return completion && { choices: [], ...completion, object: "chat.completion" };
}

function joinAnthropic(events: Body[]): Body | undefined {
  const message: Body = { ...fieldsOf(events[0]?.message), type: "message", stop_reason: null };
  const blocks = new Map<unknown, Body>();
  for (const { type, index, content_block, delta, usage } of events) {
    const { text, thinking, partial_json, stop_reason } = fieldsOf(delta);
    // The SDK's own helper goes on writing to the objects of its earlier events.
    if (type === "content_block_start") blocks.set(index, { ...fieldsOf(content_block), text: "", thinking: "" });
    const block = blocks.get(index) ?? {};
    if (text) block.text = stringIn(block.text) + stringIn(text);
    if (thinking) block.thinking = stringIn(block.thinking) + stringIn(thinking);
    if (partial_json) block.input = stringIn(block.input) + stringIn(partial_json);
    if (type !== "message_delta") continue;
    const counted = Object.entries(fieldsOf(usage)).filter(([, count]) => count !== null);
    Object.assign(message, { stop_reason, usage: { ...fieldsOf(message.usage), ...Object.fromEntries(counted) } });
  }
  return message.stop_reason ? { ...message, content: [...blocks.values()] } : undefined;
}

async function joinLangChain(chunks: Body[]): Promise<Body | undefined> {
  if (!isAiChunk(chunks[0])) return chunks[0] && { additional_kwargs: {}, response_metadata: {}, ...chunks[0] };
  const ending = chunks.findLast(langChainEnding);
  if (!ending) return undefined;
  const pieces = chunks.flatMap(({ tool_call_chunks }) => recordsIn(tool_call_chunks));
  const deltas = pieces.map(({ id, index, name, args }) => ({
    choices: [{ delta: { tool_calls: [{ id, index, function: { name, arguments: args } }] } }],
  }));
  const { message } = choiceOf((await joinChat([...deltas, { choices: [{ finish_reason: "stop" }] }])) ?? {});
  const parts = chunks.flatMap(({ content, additional_kwargs }) => [
    ...blocksIn([{ type: "reasoning", text: fieldsOf(additional_kwargs).reasoning_content }]),
    ...blocksIn(content),
  ]);
  const words = (type: string) => ({
    type,
    text: parts.map((part) => ("text" in part && part.type === type ? part.text : "")).join(""),
  });
  const builtIn = chunks
    .flatMap(({ content, additional_kwargs }) => recordsIn([content, fieldsOf(additional_kwargs).tool_outputs].flat()))
    .filter((block) => (block.id ?? block.tool_use_id) && blocksIn([block])[0]?.type.startsWith("tool"));
  const model = chunks
    .flatMap(({ response_metadata, additional_kwargs }) => recordsIn([response_metadata, additional_kwargs]))
    .map(({ model_name, model }) => model_name ?? model)
    .findLast(Boolean);
  return {
    type: "ai",
    content: [words("thinking"), words("text"), ...builtIn],
    tool_calls: recordsIn(fieldsOf(message).tool_calls).map(({ id, function: called }) => ({
      id,
      ...fieldsOf(called),
    })),
    usage_metadata: chunks.map(({ usage_metadata }) => fieldsOf(usage_metadata)).reduce(addCounts, {}),
    response_metadata: { model, finish_reason: langChainEnding(ending) },
    additional_kwargs: {},
  };
}

/** Each of LangChain's chunks counts only what is new. */
function addCounts(sum: Body, counts: Body): Body {
  const added = Object.entries(counts).map(([key, count]) => [
    key,
    isRecord(count) ? addCounts(fieldsOf(sum[key]), count) : Number(sum[key] ?? 0) + Number(count),
  ]);
  return { ...sum, ...Object.fromEntries(added) };
}

const isAiSdkEvent = ({ type, id, textDelta }: Body) =>
  /^(start|finish)-step$/.test(stringIn(type)) || (type === "text-delta" && (id ?? textDelta) !== undefined);

/** Both of its streams: `fullStream`, and the one for `useChat`, which has no tokens. */
function joinAiSdk(events: Body[]): Body[] {
  const finish = events.findLast(({ type }) => type === "finish");
  if (!finish || events.some(({ type }) => type === "abort")) throw brokenOff();
  const steps: Body[] = [];
  let content: Body[] = [];
  const endStep = ({ finishReason = finish.finishReason ?? "stop", usage, response = {} }: Body) => {
    steps.push({ content, finishReason, usage, response });
    content = [];
  };
  for (const event of events) {
    const type = stringIn(event.type);
    const [, kind] = /^(text|reasoning)-delta$/.exec(type) ?? [];
    if (kind) {
      if (content.at(-1)?.type !== kind) content.push({ type: kind, text: "" });
      const block = content.at(-1) as Body;
      block.text = stringIn(block.text) + stringIn(event.text ?? event.delta ?? event.textDelta);
    } else if (type === "finish-step") endStep(event);
    else if (/^tool-input-(available|error)$/.test(type)) content.push({ ...event, type: "tool-call" });
    else if (event.preliminary) continue;
    else if (type.startsWith("tool-output-")) content.push({ error: event.errorText, ...event, type: "tool-result" });
    else if (/^(text|reasoning|tool-(call|result|error))$/.test(type)) content.push(event);
  }
  if (content.length > 0 || steps.length === 0) endStep(finish);
  return steps;
}
