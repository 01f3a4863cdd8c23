import { isContainer, isRecord } from "../../core/loose-json.js";
import { type Entry, itemsOf } from "../case-entries.js";
import { inside } from "../syntax/document.js";
import { roleOfName } from "./column-names.js";
import { kindOf } from "./row-columns.js";

/**
 * The cases in a list or an object, however they are grouped: under any key, by category, by id or by column. Each
 * takes over its groups' passage or system prompt. What holds no group of cases is returned as it is.
 */
export function findCases(entry: Entry): Entry[] {
  return itemsOf(entry).flatMap((item) => {
    const found = casesIn(item, {}, 0);
    return found.length > 0 ? found : item;
  });
}

/** The keys of a file that hold its cases, or that they take over, and so are no settings. */
export function keysOfCases(whole: Entry): string[] {
  const { data, place } = whole;
  if (!isRecord(data)) return [];
  if (isCase(data) || byColumn(whole)) return Object.keys(data);
  const holding = Object.keys(data).filter(
    (key) => groupIn({ data: data[key], place: inside(place, key) }, key, {}, 1).length,
  );
  return holding.length > 0 ? [...holding, ...Object.keys(inheritedFrom(data))] : [];
}

function casesIn(entry: Entry, inherited: Record<string, unknown>, depth: number): Entry[] {
  const { data, place } = entry;
  if (depth > MOST_LEVELS || !isContainer(data)) return [];
  if (Array.isArray(data)) return itemsOf(entry).flatMap((item) => casesIn(item, inherited, depth + 1));
  if (isCase(data)) return [Object.keys(inherited).length > 0 ? { data: { ...inherited, ...data }, place } : entry];
  const columns = byColumn(entry);
  if (columns) return columns;
  const shared = { ...inherited, ...inheritedFrom(data) };
  const found = Object.keys(data).map((key) =>
    groupIn({ data: data[key], place: inside(place, key) }, key, shared, depth + 1),
  );
  return found.flat();
}

/** In a list that has a case, or whose key says so, every item is one, so that none is dropped in silence. */
function groupIn(group: Entry, key: string, inherited: Record<string, unknown>, depth: number): Entry[] {
  if (NO_CASES.test(key) || !isContainer(group.data)) return [];
  if (!Array.isArray(group.data)) {
    // A row's own `inputs` or `metadata` may have a question, and is no case of its own.
    return isCase(group.data) && !isKeyed(group.data) ? [] : casesIn(group, inherited, depth);
  }
  const items = itemsOf(group).map((item) => ({ item, found: casesIn(item, inherited, depth + 1) }));
  const holdsCases =
    items.some(({ found }) => found.length > 0) || (CASES.test(key) && kindOf(group.data) === "records");
  return holdsCases ? items.flatMap(({ item, found }) => (found.length > 0 ? found : item)) : [];
}

const MOST_LEVELS = 6;
const CASES = /^(test_?)?(cases|tests|examples|data|rows|items|samples|records|questions|evals|dataset|goldens)$/i;
const NO_CASES = /^(defaults?|meta(data)?|models|columns|config|settings|schema|features|few_?shots?(_?examples)?)$/i;

function isCase(data: Record<string, unknown>): boolean {
  for (const key in data) {
    const role = roleOfName(key);
    if (role !== "prompt" && role !== "messages") continue;
    const value = data[key];
    if (Array.isArray(value) ? isTurn(value[0]) : isRecord(value) ? !isIndexed(value) : typeof value === "string") {
      return (
        !Object.keys(data).some((other) => CASES.test(other) && kindOf(data[other]) === "records") || isKeyed(data)
      );
    }
  }
  return false;
}

const isKeyed = (data: Record<string, unknown>) =>
  Object.keys(data).some((key) => /^(expected|criteria|contains|rubric)/.test(roleOfName(key) ?? ""));
const isTurn = (item: unknown) => isRecord(item) && ["role", "from", "speaker"].some((key) => key in item);
const isIndexed = (value: unknown) => isContainer(value) && Object.hasOwn(value, 0);

function inheritedFrom(group: Record<string, unknown>): Record<string, unknown> {
  const isShared = (key: string) => /^(context|system_prompt)$/.test(roleOfName(key) ?? "");
  return Object.fromEntries(Object.entries(group).filter(([key, value]) => typeof value === "string" && isShared(key)));
}

/** `{ "question": ["…"], "answer": ["…"] }`, as Ragas and pandas save a table. */
function byColumn({ data, place }: Entry): Entry[] | undefined {
  const columns = Object.entries(data as Record<string, Record<string, unknown>>);
  const [name, prompts] =
    columns.find(([key, value]) => roleOfName(key) === "prompt" && typeof value?.[0] === "string") ?? [];
  const rows = isContainer(prompts) ? Object.keys(prompts) : [];
  const isTable =
    columns.length > 1 && columns.every(([, value]) => isIndexed(value) && Object.keys(value).length === rows.length);
  if (!isTable) return undefined;
  return rows.map((row) => ({
    data: Object.fromEntries(columns.map(([key, value]) => [key, value[row]])),
    place: inside(place, name as string, Array.isArray(prompts) ? Number(row) : row),
  }));
}
