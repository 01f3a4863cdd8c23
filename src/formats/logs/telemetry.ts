import { fieldsOf, isContainer, isRecord, recordsIn, stringIn } from "../../core/loose-json.js";
import { type Fields, parsed } from "./log-records.js";

/** The id of the span, for an OpenTelemetry span or log record, as OTLP and the SDKs' console exporters write them. */
export function spanIdOf(record: Fields): string | undefined {
  if (!isContainer(record.attributes) && !record.startTimeUnixNano && !isGenAiEvent(record)) return undefined;
  const id = record.spanId ?? record.span_id ?? fieldsOf(record.context).span_id ?? (record.traceId && record.id);
  return typeof id === "string" ? id : isGenAiEvent(record) ? "" : undefined;
}

const isGenAiEvent = (record: Fields) => eventName(record, fieldsOf(record.attributes)).startsWith("gen_ai.");

const eventName = (record: Fields, attributes: Fields) =>
  stringIn(record.eventName || record.event_name || attributes["event.name"] || record.name);

/**
 * A span and the events that were logged in it, as a request and its response. Nothing, for a span that is no model
 * call. A model call whose messages were not captured has no `input`.
 */
export function callInSpan(records: Fields[]): { input?: unknown; output?: unknown } | undefined {
  const all: Fields = {};
  const [sent, choices]: [unknown[], unknown[]] = [[], []];
  for (const record of records.flatMap((each) => [each, ...recordsIn(each.events)])) {
    const attributes = fieldsOf(Array.isArray(record.attributes) ? pairsIn(record.attributes) : record.attributes);
    Object.assign(all, attributes);
    const [, role, isChoice] = /^gen_ai\.(?:(\w+)\.message|(choice))$/.exec(eventName(record, attributes)) ?? [];
    const body = fieldsOf(parsed(anyValue(record.body) ?? attributes["gen_ai.event.content"] ?? attributes));
    if (isChoice) choices.push({ role: "assistant", ...fieldsOf(parsed(body.message ?? body)) });
    else if (role && (body.content ?? body.tool_calls) != null) sent.push({ role, tool_call_id: body.id, ...body });
  }
  const first = (...names: string[]) => names.map((name) => parsed(all[name]) ?? listUnder(all, name)).find(Boolean);
  const operation = stringIn(all["gen_ai.operation.name"] ?? all["llm.request.type"]);
  if (/embed|tool|retriev|rerank|create_agent/.test(operation)) return undefined;
  if (all["langfuse.observation.type"] === "generation")
    return { input: all["langfuse.observation.input"], output: all["langfuse.observation.output"] };
  const messages =
    first("gen_ai.input.messages", "gen_ai.prompt", "llm.input_messages", "ai.prompt.messages") ??
    (sent.some((each) => fieldsOf(each).role === "user") ? sent : undefined);
  if (!messages) return operation || choices.length > 0 || all["gen_ai.request.model"] ? {} : undefined;
  const tools = first("gen_ai.tool.definitions", "llm.request.functions");
  const output = first("gen_ai.output.messages", "gen_ai.completion", "llm.output_messages") ?? choices;
  return {
    input: { [Array.isArray(messages) ? "messages" : "input"]: messages, system: first(SYSTEM), tools },
    // Several are choices, and not a conversation.
    output: all["ai.response.text"] ?? (Array.isArray(output) ? output[0] : output),
  };
}

const SYSTEM = "gen_ai.system_instructions";

/** The older conventions spell a list out: `gen_ai.prompt.0.tool_calls.1.name`. */
function listUnder(attributes: Fields, name: string): unknown[] | undefined {
  const root: Fields = Object.create(null);
  for (const key in attributes) {
    if (!key.startsWith(`${name}.`)) continue;
    const steps = key.slice(name.length + 1).split(".");
    const path = steps.filter((step) => step !== "message" && step !== "tool_call");
    let holder = root;
    for (const step of path.slice(0, -1)) {
      if (!isRecord(holder[step])) holder[step] = Object.create(null);
      holder = holder[step] as Fields;
    }
    holder[path.at(-1) ?? ""] = attributes[key];
  }
  const items = (list: unknown) => Object.values(fieldsOf(list)).filter(isRecord);
  // Content that was a list of parts is JSON here.
  const partsIn = (content: unknown) => (/^\[\s*\{.*"type"/s.test(stringIn(content)) ? parsed(content) : content);
  const role = /completion|output/.test(name) ? "assistant" : "user";
  const read = (item: Fields) => ({
    role,
    ...item,
    content: partsIn(item.content),
    tool_calls: items(item.tool_calls),
  });
  return "0" in root ? items(root).map(read) : undefined;
}

const pairsIn = (pairs: unknown) =>
  Object.fromEntries(recordsIn(pairs).map(({ key, value }) => [stringIn(key), anyValue(value)]));

/** OTLP wraps each value in the name of its type. */
function anyValue(value: unknown): unknown {
  const [[type = "", held] = [], other] = Object.entries(fieldsOf(value));
  if (other || !/^(string|int|double|bool|array|kvlist)_?value$/i.test(type))
    return type ? value : stringIn(value) || null;
  const { values } = fieldsOf(held);
  if (type.startsWith("kvlist")) return pairsIn(values);
  return type.startsWith("array") ? recordsIn(values).map(anyValue) : held;
}
