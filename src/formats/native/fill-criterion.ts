import { asText, isContainer, isRecord } from "../../core/loose-json.js";
import { listIn } from "../columns/cell-lists.js";
import { asPattern, EXPECTED } from "./read-criteria.js";
import { fill, mapTemplates, variablesIn } from "./variables.js";

/**
 * A criterion, or `expected`, with its variables filled in. Where a list may stand, a variable that is one gives its
 * items. `valueFor` gives nothing for a name that is to stay as written.
 */
export function fillCriterion(
  name: string,
  value: unknown,
  valueFor: (name: string) => unknown,
): [name: string, value: unknown] {
  if (!hasPlaceholder(value)) return [name, value];
  if (name === "any_of" && Array.isArray(value)) {
    const inSet = ([inner, each]: [string, unknown]) => fillCriterion(inner, each, valueFor);
    return [name, value.map((set) => (isRecord(set) ? Object.fromEntries(Object.entries(set).map(inSet)) : set))];
  }
  const protect = (text: string) => (name === "regex" ? asPattern(text) : text);
  const asWords = (template: string) =>
    fill(template, (variable) => {
      const found = valueFor(variable);
      return found === undefined ? undefined : protect(asText(found ?? ""));
    });
  const itemsOf = (item: unknown) => {
    const [variable] = TAKES_LIST.test(name) && /^\{\{[^{}]+\}\}$/.test(String(item)) ? variablesIn(item) : [];
    const found = variable === undefined ? undefined : valueFor(variable);
    const list =
      typeof found === "string" && item !== EXPECTED && /^\s*\[\s*["']/.test(found) ? listIn(found, "none") : found;
    const isFlat = Array.isArray(list) && list.every((each) => typeof each !== "object");
    return isFlat ? list.map((each) => protect(String(each))) : mapTemplates(item, asWords);
  };
  const filled = Array.isArray(value) && TAKES_LIST.test(name) ? value.flatMap(itemsOf) : itemsOf(value);
  // Acceptable answers are alternatives, so one of them is enough.
  return [name === "contains" && value === EXPECTED && Array.isArray(filled) ? "contains_any" : name, filled];
}

function hasPlaceholder(value: unknown): boolean {
  if (typeof value === "string") return value.includes("{{");
  return isContainer(value) && (Array.isArray(value) ? value : Object.values(value)).some(hasPlaceholder);
}

const TAKES_LIST =
  /contains|^(expected|equals|exact|regex|token_f1|edit_similarity|similar|tool_calls|not_called|context_recall)$/;
