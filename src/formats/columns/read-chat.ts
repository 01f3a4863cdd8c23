import { UsageError } from "../../core/errors.js";
import { argumentsIn, fieldsOf, isRecord, recordsIn } from "../../core/loose-json.js";

/**
 * A conversation as OpenAI, Anthropic, Gemini, LangChain and ShareGPT save it, in the shape of our `messages`. What is
 * no such thing is left for the schema to refuse. Throws a `UsageError` for a part that is not text.
 */
export function asMessages(written: unknown): unknown {
  return (Array.isArray(written) ? written : [written]).map((turn) => {
    if (!isRecord(turn) || isOurs(turn)) return turn;
    const speaker = String(turn.role ?? turn.from ?? turn.speaker ?? turn.type);
    const content = turn.content ?? turn.value ?? turn.text ?? turn.parts ?? (turn.tool_calls ? "" : undefined);
    const calls = recordsIn(turn.tool_calls).map((call) => {
      const { name, arguments: given, args = given } = fieldsOf(call.function ?? call);
      return { id: call.id, name, arguments: call.function ? argumentsIn(args) : args };
    });
    return {
      role: ROLES[speaker.toLowerCase()] ?? turn.role,
      content: Array.isArray(content) ? content.map(textOf).join("\n") : content,
      ...(calls.length > 0 && { tool_calls: calls }),
      ...(typeof turn.tool_call_id === "string" && { tool_call_id: turn.tool_call_id }),
    };
  });
}

/** Tools as OpenAI's API takes them, in the shape of our `tools`. */
export function asTools(written: unknown): unknown {
  if (!Array.isArray(written)) return written;
  return written.map((tool) => {
    if (!isRecord(tool) || (tool.type !== "function" && !tool.input_schema)) return tool;
    const { name, description, input_schema, parameters = input_schema } = fieldsOf(tool.function ?? tool);
    return { name, description, parameters };
  });
}

/** It is left as it is, since even the order of its keys is part of a request's hash. */
const isOurs = ({ role, content, tool_calls, tool_call_id: _id, ...others }: Record<string, unknown>) =>
  ROLES[String(role)] === role &&
  typeof content === "string" &&
  Object.keys(others).length === 0 &&
  tool_calls !== null &&
  recordsIn(tool_calls).every((call) => !call.function && !call.args);

const ROLES: Partial<Record<string, string>> = {
  ...{ system: "system", developer: "system", user: "user", human: "user", tool: "tool" },
  ...{ assistant: "assistant", gpt: "assistant", ai: "assistant", model: "assistant", bot: "assistant" },
};

function textOf(part: unknown): string {
  const text = isRecord(part) ? part.text : part;
  if (typeof text === "string") return text;
  throw new UsageError(
    `This message has a part of type "${fieldsOf(part).type ?? "data"}", and only text can be sent.`,
  );
}
