import { createParser } from "eventsource-parser";
import { amountIn, fieldsOf, isRecord, jsonIn, recordsIn, stringIn } from "../../../core/loose-json.js";
import { joinText } from "../../../core/read-messages.js";
import type { Body, OnDelta } from "./adapter.js";

/**
 * Joins a stream's events into the body that the same call would have had unstreamed, an error's included, so that one
 * reader serves both. Nothing, if the stream lacks its ending or an event cannot be read.
 */
export type JoinStream = (events: AsyncIterable<string> | string[], onDelta: OnDelta) => Promise<Body | undefined>;

/** The data of each server-sent event. */
export async function* eventsIn(body: ReadableStream<Uint8Array>): AsyncGenerator<string> {
  const decoder = new TextDecoder();
  const events: string[] = [];
  const parser = createParser({ onEvent: ({ data }) => data.trim() && events.push(data.trim()) });
  for await (const chunk of body) {
    parser.feed(decoder.decode(chunk, { stream: true }));
    yield* events.splice(0);
  }
  // Some servers leave out the blank line after the last event.
  parser.feed("\n\n");
  yield* events;
}

export const joinResponsesStream: JoinStream = async (events, onDelta) => {
  const items: unknown[] = [];
  for await (const data of events) {
    const event = jsonIn(data);
    if (!isRecord(event)) return undefined;
    const type = stringIn(event.type);
    if (type === "error" || event.error) return { error: event.error ?? event };
    if (/^response\.(completed|incomplete|failed)$/.test(type)) {
      const response = fieldsOf(event.response);
      // Some servers do not repeat the items at the end.
      return recordsIn(response.output).length > 0 ? response : { ...response, output: items };
    }
    if (type === "response.output_item.done") items.push(event.item);
    if (type === "response.output_item.added") onDelta("tool_call", stringIn(fieldsOf(event.item).name));
    if (/^response\.(output_text|refusal)\.delta$/.test(type)) onDelta("text", stringIn(event.delta));
    if (/^response\.reasoning\w*\.delta$/.test(type)) onDelta("thinking", stringIn(event.delta));
  }
  return undefined;
};

export const joinChatStream: JoinStream = async (events, onDelta) => {
  const body: Body = {};
  const message: Body = {};
  let finish: unknown;
  let counted = false;
  const whole = () => ({ ...body, choices: [{ message, finish_reason: finish }] });
  for await (const data of events) {
    // A gateway may also say this when its upstream broke off. Some servers never give a reason, but count at the end.
    if (data === "[DONE]") return finish || counted ? whole() : undefined;
    const chunk = jsonIn(data);
    if (!isRecord(chunk)) return undefined;
    const choice = recordsIn(chunk.choices).find(({ index }) => !index);
    if (chunk.error || choice?.error) return { error: chunk.error || choice?.error };
    const usage = chunk.usage ?? fieldsOf(chunk.x_groq).usage ?? choice?.usage;
    if (usage) body.usage = usage;
    if (chunk.model) body.model = chunk.model;
    if (chunk.metadata) body.metadata = chunk.metadata;
    finish = choice?.finish_reason || finish;
    const delta = fieldsOf(choice?.delta);
    const { text, thinking } = wordsIn(delta);
    counted = Boolean(amountIn(fieldsOf(usage).completion_tokens)) && !text && !thinking;
    onDelta("thinking", thinking);
    onDelta("text", text);
    if (recordsIn(delta.tool_calls).length > 0) onDelta("tool_call", "call");
    addDelta(message, delta);
  }
  return finish ? whole() : undefined;
};

export const isThought = ({ type }: Body) => type === "thinking" || type === "reasoning";

/** The text and thinking in a message, or in a piece of one. */
export function wordsIn({ content, refusal, reasoning_content, reasoning }: Body) {
  const pieces = recordsIn(content);
  const thoughts = pieces.filter(isThought).map((piece) => joinText(piece.thinking ?? piece.text));
  return {
    text: stringIn(content) || joinText(pieces.filter((piece) => !isThought(piece))) || stringIn(refusal),
    thinking: stringIn(reasoning_content) || stringIn(reasoning) || thoughts.join("\n\n"),
  };
}

/** The fields that come a piece at a time. Any other is given whole, and may be repeated. */
const IN_PIECES = new Set(["content", "refusal", "reasoning", "reasoning_content", "arguments", "text", "summary"]);

function addDelta(whole: Body, delta: Body): void {
  for (const [key, piece] of Object.entries(delta)) {
    if (piece === null || key === "__proto__") continue;
    const soFar = whole[key];
    if (key === "content" && (Array.isArray(soFar) || Array.isArray(piece)))
      whole[key] = addItems(soFar, piece, sameKind);
    else if (Array.isArray(piece)) whole[key] = addItems(soFar, piece, key === "tool_calls" ? sameCall : sameKind);
    else if (isRecord(piece) && isRecord(soFar)) addDelta(soFar, piece);
    else if (typeof piece === "string" && IN_PIECES.has(key)) whole[key] = stringIn(soFar) + piece;
    else if (piece !== "" || soFar === undefined) whole[key] = piece;
  }
}

type FindItem = (items: Body[], piece: Body) => Body | undefined;

function addItems(soFar: unknown, pieces: unknown, find: FindItem): Body[] {
  // Mistral turns from lists of parts to plain text within one reply.
  const listed = (value: unknown) => (stringIn(value) ? [{ type: "text", text: value }] : recordsIn(value));
  const items = listed(soFar);
  for (const piece of listed(pieces)) {
    const item = find(items, piece);
    if (item) addDelta(item, piece);
    else items.push(piece);
  }
  return items;
}

/** Gemini gives all its calls one index, or none, and at times no id. Other servers repeat the name with every piece. */
const sameCall: FindItem = (calls, { id, index, function: called }) => {
  const atIndex = calls.filter((each) => (index ?? each.index) === each.index);
  const call = atIndex.find((each) => id && each.id === id) ?? atIndex.at(-1);
  const [soFar, piece] = [fieldsOf(call?.function), fieldsOf(called)];
  const startsOver = piece.arguments && jsonIn(stringIn(soFar.arguments)) !== undefined;
  return soFar.name && piece.name && (startsOver || (id && id !== call?.id)) ? undefined : call;
};

/** Encrypted reasoning comes whole, and a signature ends the thinking that it signs. */
const sameKind: FindItem = (items, { type, index, data }) => {
  const last = items.at(-1);
  return last && last.type === type && last.index === index && !data && !last.signature ? last : undefined;
};
