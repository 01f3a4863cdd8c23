import { argumentsIn, asText, isRecord } from "../../core/loose-json.js";
import { meaningOf } from "../native/key-names.js";
import { listIn } from "./cell-lists.js";
import { isDenial, isPlural, wordsOf } from "./column-names.js";
import { type Column, says } from "./row-columns.js";

/** The value of a criterion, from the columns that hold it under other names. Nothing, where they ask for nothing. */
export function checkIn(criterion: string, columns: Column[], isCell: boolean): unknown {
  const filled = columns.filter(({ value }) => (criterion === "rubric" ? says(value) : asText(value ?? "").trim()));
  const [first] = filled;
  if (!first) return undefined;
  if (criterion === "rubric") {
    return filled.length === 1 && isRecord(first.value) ? first.value : filled.map(requirementIn).join("\n\n");
  }
  if (!LISTS.includes(criterion) || (filled.length === 1 && isOurs(first))) return first.value;
  const items = filled.flatMap((column) => {
    const { key, value } = column;
    if (criterion === "regex" && isDenial(key)) return [value].flat().map((pattern) => `^(?![\\s\\S]*(?:${pattern}))`);
    if (typeof value !== "string") return value;
    const isList = criterion !== "regex" && !isOurs(column) && (isCell || isPlural(key));
    return isList || isCell ? listIn(value, isList ? "any" : "none") : value;
  });
  return criterion === "tool_calls" ? items.map(asCall) : items;
}

const LISTS = ["contains", "contains_any", "not_contains", "regex", "tool_calls", "not_called"];

const isOurs = ({ key }: Column) => meaningOf(key).kind === "criterion";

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
