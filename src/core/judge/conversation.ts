import { asText } from "../loose-json.js";
import { type TimelineEntry, timelineOf } from "../timeline.js";
import { type FlatMessages, messagesOf, type ToolCall } from "../transcript.js";

/** What led to a reply, for a judge: without thinking or the reply's own text. Nothing, for a reply with no steps. */
export function conversationIn({ steps, tool_calls }: Partial<FlatMessages> = {}): string | undefined {
  if (!steps?.length) return undefined;
  const lines = timelineOf(messagesOf({ steps, tool_calls, output: "" })).flatMap(linesOf);
  return lines.map(indented).join("\n") || undefined;
}

/** So that a line of a message or of a tool's result cannot pass for a turn. */
export const indented = (text: string) => text.replace(/\r\n?|\n/g, "\n  ");

export const callLine = (call: ToolCall) => `tool call: ${call.name}(${asText(call.arguments ?? "")})`;

function linesOf(entry: TimelineEntry): string[] {
  if (entry.kind !== "tool") return [`${entry.kind}: ${entry.text}`];
  const { call, result } = entry;
  const called = call ? [callLine(call)] : [];
  return result === undefined ? called : [...called, `tool result: ${result}`];
}
