import { UsageError } from "../../core/errors.js";
import { asText, fieldsOf, isContainer, isRecord, jsonIn, recordsIn, stringIn } from "../../core/loose-json.js";
import { langChainMessage, ROLES, readConversation } from "../../core/read-messages.js";
import type { Tool } from "../../core/suite.js";
import { type ChatMessage, toChat } from "../../core/transcript.js";
import { fieldWhere, INSTRUCTION, namedRole, plainName, RANK, roleOfName } from "../columns/column-names.js";
import { dataIn, type Fields, parsed } from "./log-records.js";

/** What was sent and what came back, as far as the log has it. */
export interface Call {
  messages: ChatMessage[];
  tools?: Tool[];
  schema?: Fields;
  /** It was logged as one text, and so without whatever came before it. */
  isBare?: boolean;
}

/**
 * A conversation, a request with its response, a run with its input and output, or a row with a question. Nothing, if
 * it asks nothing. `isInput` says that its input is what was asked, whatever it holds. Throws a `UsageError`.
 */
export function readCall(record: Fields, isInput = false): Call | undefined {
  const request = requestIn(record, isInput);
  if (!request) return undefined;
  const { fields, asked, key } = request;
  const { system_instruction, systemInstruction, instructions } = fields;
  const named = fieldWhere(fields, (name) => roleOfName(name) === "system_prompt");
  const system = named ?? system_instruction ?? systemInstruction ?? instructions;
  const preamble = system ? [{ role: "system", content: fieldsOf(system).parts ?? system }] : [];
  const sent = readConversation([...preamble, ...asked]).map(toChat);
  const hasError = !/^(|null|none|false|0|\{\})$/i.test(asText(record.error));
  const failed = hasError || Number(record.status_code ?? record.status) >= 400 || record.level === "ERROR";
  const replied = failed ? [] : readConversation(replyIn(outputOf(record, key))).map(toChat);
  // An agent's output repeats the conversation, and a log may have the reply in both places.
  const reply = replied.slice(replied.findLastIndex(({ role }) => role === "user") + 1);
  const isAnswered = sent.at(-1)?.role === "assistant" && !sent.at(-1)?.tool_calls;
  const format = fieldsOf(fieldsOf(fields.response_format).json_schema ?? fieldsOf(fields.text).format);
  return {
    messages: isAnswered ? sent : [...sent, ...reply],
    tools: toolsIn(fields.tools ?? fields.functions ?? fieldsOf(fieldsOf(record.extra).invocation_params).tools),
    schema: isRecord(format.schema) ? format.schema : undefined,
    isBare: request.isBare,
  };
}

interface Request {
  /** The object that holds what was asked, and the key of the record under which that is. */
  fields: Fields;
  key: string;
  asked: unknown[];
  isBare?: boolean;
}

function requestIn(fields: Fields, isInput: boolean, depth = 0): Request | undefined {
  const keys = Object.keys(fields);
  const text = keys.filter((key) => roleOfName(key) === "prompt" && stringIn(fields[key]).trim()).sort(byRank);
  const lists = keys.flatMap((key) => {
    const asked = REPLY.test(plainName(key)) ? undefined : messagesIn(fields[key]);
    return asked ? { fields, key, asked } : [];
  });
  const chat = lists.find(({ key }) => !/history/i.test(key) || text.length === 0);
  if (chat) return chat;
  for (const key of depth < 3 ? keys.filter((name) => WRAPPER.test(plainName(name))) : []) {
    const isData = isInput || typeof fields[key] !== "string" || /"(messages|contents|model)"/.test(fields[key]);
    const inner = isData && parsed(fields[key]);
    const found = isRecord(inner) ? requestIn(inner, isInput, depth + 1) : undefined;
    if (found) return { ...found, key };
  }
  const [key = keys.find((name) => name === "column 1" || (isInput && /^(inputs?|args)$/.test(name) && fields[name]))] =
    text;
  if (key === undefined) return undefined;
  const lead = keys.filter((name) => name !== key && (INSTRUCTION.test(name) || name === "context"));
  const passages = lead.flatMap((name) => (name === "instructions" ? [] : stringIn(fields[name]) || []));
  const content = [...passages, onlyText(fields[key])].join("\n\n");
  const asked = [...(lists[0]?.asked ?? []), { role: "user", content }];
  return content ? { fields, key, asked, isBare: lists.length === 0 && !("model" in fields && depth > 0) } : undefined;
}

const WRAPPER = /^(req(uest)?(body|data|json|payload)?|body|inputs?|kwargs|params|payload)$/;
const REPLY =
  /^(?:(?:model|llm|ai|bot|agent|assistant|actual|generated|final)?(?:res|resp|response|reply|outputs?|completion|answer|result)(?:body|text|json|data|messages?|content)?|(?:ai|bot|agent|assistant)(?:message|msg|text)?|choices|column2)$/;

const byRank = (a: string, b: string) => (namedRole(a)?.rank ?? 0) - (namedRole(b)?.rank ?? 0);

/** A function's one argument, or else all of them as JSON. */
function onlyText(value: unknown): string {
  const values = isContainer(value) ? Object.values(value) : undefined;
  return values && values.length < 2 ? onlyText(values[0]) : asText(value ?? "");
}

export function isMessage(value: unknown): boolean {
  const fields = langChainMessage(value) ?? fieldsOf(value);
  const who = stringIn(fields.role ?? fields.from ?? fields.speaker ?? fields.type).toLowerCase();
  const says = ["content", "parts", "value", "text", "tool_calls"].some((key) => key in fields);
  return says && Object.hasOwn(ROLES, who.replace(/message(chunk)?$/, ""));
}

/** LangChain logs a batch of one conversation, and takes a message as a pair. */
function messagesIn(value: unknown): unknown[] | undefined {
  const list = typeof value === "string" && value[0] === "[" ? dataIn(value) : value;
  if (!Array.isArray(list)) return undefined;
  const isPair = (item: unknown): item is string[] => Array.isArray(item) && Object.hasOwn(ROLES, stringIn(item[0]));
  const items = list.flatMap((item) => (isPair(item) ? { role: item[0], content: item[1] } : item));
  return items.some(isMessage) ? items : undefined;
}

function outputOf(record: Fields, asked: string): unknown {
  const keys = Object.keys(record).filter((key) => key !== asked && (record[key] ?? "") !== "");
  const isAnswer = (key: string) => roleOfName(key) === "expected" && (namedRole(key)?.rank ?? 0) < RANK.category;
  const key =
    keys.find((name) => REPLY.test(plainName(name))) ??
    keys.find((name) => name === "body") ??
    keys.filter(isAnswer).sort(byRank)[0];
  return key === "choices" ? { choices: record.choices } : key && record[key];
}

function replyIn(output: unknown): unknown[] {
  const data = parsed(output);
  const messages = responseIn(data);
  if (messages) return messages;
  // Such JSON is the reply itself where it was logged as text. An object is more often a wrapper around it.
  const inner = isRecord(output) ? outputOf(output, "") : undefined;
  if (inner) return replyIn(inner);
  if (isRecord(output) && (output.error || "status" in output)) return [];
  const content = isRecord(output) ? onlyText(output) : asText(output ?? "");
  return content && !/^(event|data): /.test(content) ? [{ role: "assistant", content }] : [];
}

/** The messages in what an API or a framework returned. */
function responseIn(data: unknown): unknown[] | undefined {
  if (isMessage(data)) return [data];
  const { choices, generations, candidates, output, messages, message, error } = fieldsOf(data);
  if (isRecord(error)) return [];
  const [choice] = recordsIn([choices ?? generations ?? candidates ?? []].flat(2));
  const said = choice?.message ?? choice?.content ?? (choice?.text && { content: choice.text });
  if (isRecord(said)) return [langChainMessage(said) ?? { role: "assistant", ...said }];
  const items = recordsIn(output ?? data);
  if (items.some(({ type }) => /^(message|function_call|reasoning)$/.test(stringIn(type))))
    // The provider ran its own tools, so their calls await no result.
    return items.filter(({ type }) => !/(?<!function)_call$/.test(stringIn(type)));
  if (items.length > 0 && items.every(({ type }) => /^(text|tool_use|thinking)$/.test(stringIn(type))))
    return [{ role: "assistant", content: items }];
  return messagesIn(messages ?? output ?? (message ? [message] : data));
}

/** A provider's own tools, such as its web search, have no definition to keep. */
function toolsIn(listed: unknown): Tool[] | undefined {
  const all = recordsIn(parsed(listed)).flatMap((tool) =>
    recordsIn(tool.functionDeclarations ?? tool.function_declarations ?? [tool.function ?? tool]),
  );
  const tools = all.flatMap(({ type = "function", name, description, input_schema, parameters = input_schema }) => {
    const schema = typeof parameters === "string" ? jsonIn(parameters) : parameters;
    if (typeof name !== "string" || (type !== "function" && !schema)) return [];
    return { name, description: stringIn(description) || undefined, parameters: isRecord(schema) ? schema : undefined };
  });
  return tools.length > 0 ? tools : undefined;
}

/** Why a call cannot be a case, if it cannot. */
export function refuseCall({ messages }: Call): void {
  const said = messages.filter(({ role }) => role === "user").map(({ content }) => content);
  if (!said.some((text) => text.trim())) throw new UsageError("It has no message from a user.");
  if (said.some((text) => /\[(input_)?(image|file|document|audio)(_url)?\]/.test(text)))
    throw new UsageError("It holds an image, a sound or a file, which cannot be masked.");
  if (said.some((text) => /\uFFFD|\0/.test(text))) throw new UsageError("It is not UTF-8 text.");
}
