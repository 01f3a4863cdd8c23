import { asText, isRecord } from "../../core/loose-json.js";
import { FIELD } from "./assign-answer.js";
import { listIn } from "./cell-lists.js";
import { isPlural } from "./column-names.js";
import type { Column } from "./row-columns.js";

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
  const field = (pattern: RegExp) => Object.entries(record).find(([key]) => pattern.test(key))?.[1];
  const last = Array.isArray(record.messages) ? record.messages.at(-1) : undefined;
  if (isRecord(last)) return namedIn(last);
  const main =
    field(/^(answer|output|response|reference|ground_?truth|expected_?\w*)$/i) ?? field(/^(text|value|content)$/i);
  const aliases = field(/^aliases$/i);
  return Array.isArray(aliases) ? [...new Set([main ?? [], aliases].flat().map(asText))] : main;
}
