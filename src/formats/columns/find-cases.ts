import { isContainer, isRecord, jsonIn } from "../../core/loose-json.js";
import { child, type Entry, inside, itemsOf } from "../syntax/document.js";
import { INSTRUCTION, misspelt, namedRole, RANK, roleOfName } from "./column-names.js";
import { isCheck, kindOf } from "./row-columns.js";

/**
 * The cases in a list or an object, however they are grouped: under any key, by category, by id or by column. Each
 * takes over its groups' passage, instruction or system prompt. What holds no group of cases is returned as it is.
 */
export const findCases = (entry: Entry): Entry[] => allAsCases(itemsOf(entry), {}, 0);

/** The keys of a file that hold its cases, or that they take over, and so are no settings. */
export function keysOfCases(whole: Entry): string[] {
  const { data } = whole;
  if (!isRecord(data)) return [];
  if (isCase(data) || byColumn(whole)) return Object.keys(data);
  const holding = Object.keys(data).filter((key) => groupIn(child(whole, key), key, {}, 1).length);
  return holding.length > 0 ? [...holding, ...Object.keys(inheritedFrom(data))] : [];
}

function casesIn(entry: Entry, inherited: Record<string, unknown>, depth: number): Entry[] {
  const { data, place } = entry;
  if (depth > MOST_LEVELS || !isContainer(data)) return [];
  if (Array.isArray(data)) return itemsOf(entry).flatMap((item) => casesIn(item, inherited, depth + 1));
  if (isCase(data)) return [Object.keys(inherited).length > 0 ? { data: { ...inherited, ...data }, place } : entry];
  const columns = byColumn(entry);
  if (columns) return columns;
  // A row whose question has a name that we do not know is still a row, whatever its other values hold.
  if (isKeyed(data) && !listsCases(data)) return [];
  const shared = { ...inherited, ...inheritedFrom(data) };
  const members = Object.keys(data).map((key) => ({ key, ...child(entry, key) }));
  const isById =
    members.every(({ key, data }) => isRecord(data) && !NO_CASES.test(key)) &&
    members.some(({ data }) => isWhole(data));
  if (isById) return allAsCases(members, shared, depth);
  return members.flatMap((member) => groupIn(member, member.key, shared, depth + 1));
}

function groupIn(group: Entry, key: string, inherited: Record<string, unknown>, depth: number): Entry[] {
  const { data } = group;
  if (NO_CASES.test(key) || !isContainer(data)) return [];
  // A row's own `inputs` may have a question, and is no case of its own.
  if (!Array.isArray(data)) return isCase(data) && !isKeyed(data) ? [] : casesIn(group, inherited, depth);
  const items = itemsOf(group);
  const holdsCases =
    listsCases({ [key]: data }) || items.some((item) => casesIn(item, inherited, depth + 1).length > 0);
  return holdsCases ? allAsCases(items, inherited, depth) : [];
}

/** Among cases, what does not look like one is a case with a problem, and is not dropped in silence. */
function allAsCases(items: Entry[], inherited: Record<string, unknown>, depth: number): Entry[] {
  return items.flatMap((item) => {
    if (depth === 0 && isRecord(item.data) && isCase(item.data)) return item;
    const found = casesIn(item, inherited, depth + 1);
    return found.length > 0 ? found : item;
  });
}

const MOST_LEVELS = 10;
const CASES = /^(test_?)?(cases|tests|examples|data|rows|items|samples|records|questions|evals|dataset|goldens)$/i;
const NO_CASES =
  /^(defaults?|vars|meta(data)?|models|columns|config|settings|schema|features|few_?shots?(_?examples)?)$/i;

function isCase(data: Record<string, unknown>): boolean {
  if (conversationIn(data)) return true;
  for (const key in data) {
    const role = roleOfName(key);
    if (role !== "prompt" && role !== "messages") continue;
    const value = data[key];
    const asks = Array.isArray(value)
      ? namesSpeaker(value[0])
      : isRecord(value)
        ? !isIndexed(value) && !listsCases(value)
        : typeof value === "string";
    if (asks) return !listsCases(data) || isKeyed(data);
  }
  return false;
}

function listsCases(data: Record<string, unknown>): boolean {
  for (const key in data) if (kindOf(data[key]) === "records" && CASES.test(key)) return true;
  return false;
}

/** It says what is right. */
const isKeyed = (data: Record<string, unknown>) =>
  Object.keys(data).some((key) => isCheck(roleOfName(key) ?? "") && namedRole(key)?.rank !== RANK.category);
const isWhole = (data: unknown) => isRecord(data) && isCase(data) && isKeyed(data);
const isIndexed = (value: unknown) => isContainer(value) && Object.hasOwn(value, 0);

function inheritedFrom(group: Record<string, unknown>): Record<string, unknown> {
  const isShared = (key: string) => /^(context|system_prompt)$/.test(roleOfName(key) ?? "") || INSTRUCTION.test(key);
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

/**
 * A row's `turns` and `user`, where they are a conversation to play. In other people's data the same keys hold a
 * recorded chat and a prompt, and then only their values tell.
 */
export function conversationIn(row: Record<string, unknown>): ConversationKeys | undefined {
  if (row.turns === undefined && row.user === undefined) return undefined;
  // A cell holds them as JSON.
  const [turns, user] = [row.turns, row.user].map((value) => (typeof value === "string" ? jsonIn(value) : value));
  const isScript = Array.isArray(turns) && turns.length > 0 && !turns.some(namesSpeaker);
  const isPlayed = isRecord(user) && Object.keys(user).some((key) => key === "model" || misspelt(key, USER_KEYS));
  return isScript || isPlayed ? { ...(isScript && { turns }), ...(isPlayed && { user }) } : undefined;
}

export type ConversationKeys = { turns?: unknown[]; user?: object };

const USER_KEYS = ["goal", "max_turns"];

const namesSpeaker = (item: unknown) => isRecord(item) && ["role", "from", "speaker"].some((key) => key in item);
