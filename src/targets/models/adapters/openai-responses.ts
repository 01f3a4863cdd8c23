import { fieldsOf, isRecord, recordsIn, stringIn } from "../../../core/loose-json.js";
import { joinText } from "../../../core/read-messages.js";
import { hasAttachment, type Message, type Part, partsOf } from "../../../core/transcript.js";
import type { Asked } from "../api-errors.js";
import type { Body, Content } from "./adapter.js";
import { dataUrl, declare, inlineFile, invocation, openAiAdapter, toolCallOf, withStrictness } from "./openai.js";
import { joinResponsesStream } from "./openai-streams.js";

/** The Responses API, with nothing stored at the server. */
export const openAiResponses = openAiAdapter(
  "/responses",
  ({ messages, tools, schema, turn }, { temperature, max_tokens, reasoning_effort, extra_body }, dialect) => {
    const fields: Body = { input: messages.flatMap(writeItems), store: false };
    if (temperature !== undefined) fields.temperature = temperature;
    if (max_tokens !== undefined) fields.max_output_tokens = max_tokens;
    if (tools?.length) fields.tools = tools.map((tool) => ({ type: "function", ...declare(tool), strict: false }));
    // With nothing stored, this is the only form in which reasoning can go back in a tool loop or a conversation.
    if ((tools?.length || turn) && !dialect.without?.includes("include"))
      fields.include = ["reasoning.encrypted_content"];
    if (schema && dialect.schema) fields.text = { format: { type: "json_schema", ...withStrictness(schema) } };
    return Object.assign(fields, forResponses({ reasoning_effort, ...extra_body }));
  },
  readItems,
  joinResponsesStream,
);

function writeItems(message: Message): Body[] {
  if (hasAttachment(message)) return [{ role: message.role, content: partsOf(message).flatMap(writePart) }];
  return partsOf(message).flatMap<Body>((part) => {
    const kept = part.provider?.responses;
    if (part.type === "text") return { role: message.role, content: part.text, ...kept };
    if (part.type === "tool_call")
      return { type: "function_call", call_id: part.call.id, ...invocation(part.call), ...kept };
    if (part.type === "tool_result") return { type: "function_call_output", call_id: part.id, output: part.text };
    return kept ?? [];
  });
}

function writePart(part: Part): Body | [] {
  if (part.type === "image")
    return { type: "input_image", image_url: dataUrl(part), ...part.provider?.openai, detail: "auto" };
  if (part.type === "file") return { type: "input_file", ...inlineFile(part) };
  return part.type === "text" && part.text ? { type: "input_text", text: part.text } : [];
}

/** Fields that were written for chat completions, under the names that the Responses API has for them. */
function forResponses(written: Body) {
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

function readItems(body: Body, { goesOn }: Asked): Content {
  if (!Array.isArray(body.output)) return { lacks: "output" };
  const items = recordsIn(body.output);
  const calls = items.filter(({ type }) => type === "function_call");
  const hasFinal = items.some(({ phase }) => phase === "final_answer");
  // Only a message that is sent back is made larger to store.
  const keep = (responses: Body) => (goesOn || calls.length > 0 ? { responses } : undefined);
  // An item that does not hold its own reasoning would be looked up by its id, and none is stored.
  const isWhole = (item: Body) => item.encrypted_content || recordsIn(item.content).length > 0;
  const thoughts = items.filter(({ type }) => type === "reasoning");
  // The server pairs reasoning with the item after it by their ids, and refuses either without the other.
  const paired = (item: Body) => (thoughts.length > 0 && thoughts.every(isWhole) ? keep(item) : undefined);
  const content = items.flatMap((item): Part | [] => {
    const { type, phase, summary, content } = item;
    if (type === "function_call")
      return {
        type: "tool_call",
        call: toolCallOf(item.call_id, item, calls.indexOf(item)),
        provider: paired({ id: item.id }),
      };
    const text = joinText([summary, content].flat());
    if (type === "reasoning") return { type: "thinking", text, provider: isWhole(item) ? keep(item) : undefined };
    if (type !== "message") return [];
    // What a model says on its way to a final answer is no part of that answer.
    if (hasFinal && phase === "commentary")
      return { type: "thinking", text, provider: paired(item) ?? keep({ role: "assistant", content: text, phase }) };
    return { type: "text", text, provider: paired(item) ?? (phase ? keep({ phase }) : undefined) };
  });
  const finish = stringIn(fieldsOf(body.incomplete_details).reason) || stringIn(body.status);
  return { message: { role: "assistant", content }, finish, said: content.some(({ type }) => type === "text") };
}
