import { UsageError } from "../../core/errors.js";
import { argumentsIn, asText, fieldsOf, isRecord, jsonIn, recordsIn } from "../../core/loose-json.js";
import { ROLES } from "../../core/read-messages.js";
import { DATA_URL } from "../attachments/open-attachment.js";
import { fieldWhere, isDenial, isPlural, meaningOf, wordsOf } from "./column-names.js";
import { asksForSomething, type Column } from "./row-columns.js";

/** A right answer, or several, out of what other tools wrap it in. An object that is the answer stays one. */
export function answerIn({ key, value }: Pick<Column, "key" | "value">, isCell: boolean): unknown {
  if (key === "expected") return value;
  if (typeof value === "string" && value.includes("<OR>")) return value.split("<OR>");
  if (typeof value === "string") return isCell && !/^\s*\{/.test(value) ? cellAnswer(value, key) : value;
  if (Array.isArray(value)) {
    const texts = value.map((item) => (isRecord(item) ? namedIn(item) : item));
    return texts.includes(undefined) ? value : [...new Set(texts.flat())];
  }
  if (!isRecord(value)) return value;
  const [only, ...others] = Object.values(value);
  if (others.length === 0 && typeof only === "string") return only;
  return (others.length === 0 || !/^expected/i.test(key) ? namedIn(value) : undefined) ?? value;
}

/** An answer of several columns, as an object. An empty cell is no field. */
export function fieldsIn(columns: Column[]): Record<string, unknown> {
  return Object.fromEntries(columns.map(({ key, value }) => [fieldName(key), value]));
}

/** `expected_category` and `expected_priority` are the fields of one answer. */
export const FIELD = /^[Ee]xpected(?:[ _.-]|(?=[A-Z]))/;

export const fieldName = (key: string) =>
  key.replace(FIELD, "").replace(/^\p{Lu}(?=\p{Ll})/u, (first) => first.toLowerCase());

/** The end of a worked solution: GSM8K's `#### 5`, or the last `\boxed{5}`. Any other answer is its own key. */
export function finalAnswer(answer: string): string {
  if (answer.includes("####")) return /(?:^|\s)####\s*([^\n#]{1,60}?)\s*$/.exec(answer.slice(-80))?.[1] ?? answer;
  const start = answer.lastIndexOf("\\boxed{") + "\\boxed{".length;
  for (let at = start, depth = 1; start >= "\\boxed{".length && at < answer.length; at++) {
    if (answer[at] === "\\") at++;
    else if (answer[at] === "{") depth++;
    else if (answer[at] === "}" && --depth === 0) return answer.slice(start, at).trim() || answer;
  }
  return answer;
}

function cellAnswer(cell: string, key: string): unknown {
  if (isPlural(key)) return listIn(cell, "marks");
  return /^\s*\['/.test(cell) && !/output/i.test(key) ? listIn(cell, "none") : cell;
}

/** `{ "answer": "Rome", "sources": [] }`, `{ "value": "Rome", "aliases": ["Roma"] }`, a chat's last message. */
function namedIn(record: Record<string, unknown>): unknown {
  const field = (pattern: RegExp) => fieldWhere(record, (key) => pattern.test(key));
  const last = Array.isArray(record.messages) ? record.messages.at(-1) : undefined;
  if (isRecord(last)) return namedIn(last);
  const main =
    field(/^(answer|output|response|reference|ground_?truth|expected_?\w*)$/i) ?? field(/^(text|value|content)$/i);
  const aliases = field(/^aliases$/i);
  return Array.isArray(aliases) ? [...new Set([main ?? [], aliases].flat().map(asText))] : main;
}

/** The value of a criterion, from the columns that hold it under other names. Nothing, where they ask for nothing. */
export function checkIn(criterion: string, columns: Column[], isCell: boolean): unknown {
  const filled = columns.filter(({ value }) =>
    criterion === "rubric" ? asksForSomething(value) : asText(value ?? "").trim(),
  );
  const [first] = filled;
  if (!first) return undefined;
  if (criterion === "rubric") {
    return filled.length === 1 && isRecord(first.value) ? first.value : filled.map(requirementIn).join("\n\n");
  }
  if (!LISTS.includes(criterion) || (filled.length === 1 && hasOurName(first))) return first.value;
  const items = filled.flatMap((column) => {
    const { key, value } = column;
    if (criterion === "regex" && isDenial(key)) return [value].flat().map((pattern) => `^(?![\\s\\S]*(?:${pattern}))`);
    if (typeof value !== "string") return value;
    const isList = criterion !== "regex" && !hasOurName(column) && (isCell || isPlural(key));
    return isList || isCell ? listIn(value, isList ? "any" : "none") : value;
  });
  return criterion === "tool_calls" ? items.map(asCall) : items;
}

const LISTS = ["contains", "contains_any", "not_contains", "regex", "tool_calls", "not_called"];

const hasOurName = ({ key }: Column) => meaningOf(key).kind === "criterion";

/** A key such as `must_not` or `expected_topics` is part of what its value requires. */
function requirementIn({ key, value }: Column): string {
  const isList = Array.isArray(value);
  const text = isList ? value.map((item) => `- ${asText(item)}`).join("\n") : asText(value);
  if (/criteri|rubric/i.test(key)) return text;
  return `${wordsOf(key).replace(/^(?=must|should)/, "The response ")}:${isList ? "\n" : " "}${text}`;
}

function asCall(call: unknown): unknown {
  if (!isRecord(call)) return call;
  const { name, tool, tool_name, arguments: given, args, tool_input, input_parameters } = Object(call.function ?? call);
  const wanted = given ?? args ?? tool_input ?? input_parameters;
  return { name: name ?? tool ?? tool_name, ...(wanted && { arguments: argumentsIn(wanted) }) };
}

/**
 * What a cell lists: as JSON, as Python prints it, or between the separators that people type. Commas part only
 * `any` list, since they also stand inside answers.
 */
export function listIn(cell: string, separators: "none" | "marks" | "any"): unknown {
  const text = cell.trim();
  const json = /^[[{]/.test(text) ? jsonIn(text) : undefined;
  if (json !== undefined) return json;
  if (text.startsWith("[") && /^\[[\s,]*\]$/.test(text.replace(QUOTED, ""))) {
    return [...text.matchAll(QUOTED)].map(([item]) => item.slice(1, -1).replace(/\\(['"\\])/g, "$1"));
  }
  const between = /[;|\n]/.test(text) ? /[;|\n]/ : separators === "any" ? /,(?!\d)|(?<!\d),/ : undefined;
  if (separators === "none" || !between?.test(text)) return cell;
  return text.split(between).flatMap((item) => item.trim() || []);
}

const QUOTED = /'[^'\\]*(?:\\.[^'\\]*)*'|"[^"\\]*(?:\\.[^"\\]*)*"/g;

/**
 * A conversation as OpenAI, Anthropic, Gemini, LangChain and ShareGPT save it, in the shape of our `messages`. What is
 * no such thing is left for the schema to refuse. Throws a `UsageError` for a part that is not text.
 */
export function asMessages(written: unknown): unknown {
  return (Array.isArray(written) ? written : [written]).map((turn) => {
    if (!isRecord(turn) || isOurTurn(turn)) return turn;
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
const isOurTurn = ({ role, content, tool_calls, tool_call_id: _id, ...others }: Record<string, unknown>) =>
  ROLES[String(role)] === role &&
  typeof content === "string" &&
  Object.keys(others).length === 0 &&
  tool_calls !== null &&
  recordsIn(tool_calls).every((call) => !call.function && !call.args);

function textOf(part: unknown): string {
  const text = isRecord(part) ? part.text : part;
  if (typeof text === "string") return text;
  throw new UsageError(
    `This message has a part of type "${fieldsOf(part).type ?? "data"}", and only text can be sent here. List images and PDFs under "attachments".`,
  );
}

/** The paths in a value. A cell may list several, as JSON or between semicolons, bars or line breaks. */
export function pathsIn(value: unknown, isCell: boolean): unknown[] {
  const isList = isCell && typeof value === "string" && !DATA_URL.test(value);
  return [isList ? listIn(value, "marks") : value]
    .flat()
    .map((item) => (typeof item === "string" ? item.trim() : item));
}

/** Every item is a data URL, or a path with the ending of an image or a PDF. */
export function looksAttachable(value: unknown): boolean {
  const paths = pathsIn(value, true);
  return paths.length > 0 && paths.every((path) => typeof path === "string" && ATTACHABLE.test(path));
}

const ATTACHABLE = /^data:(image\/|application\/pdf)|^(?!https?:).*\.(png|jpe?g|webp|gif|pdf)$/i;
