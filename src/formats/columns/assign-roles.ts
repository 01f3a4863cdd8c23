import { meaningOf, plainName } from "../native/key-names.js";
import { type NamedRole, namedRole, RANK, TEXT_RANK, whyItShouldAct } from "./column-names.js";
import { findSeries, WRONG_OPTION } from "./read-choices.js";
import { type Column, isCriterion, isNamed, type Kind, kindOf } from "./row-columns.js";

/** What the columns of one row are for. Each is given by its place in the row, so that rows of one shape share this. */
export interface Roles {
  /** By a key of a case, a criterion, or `notes` for those that the test file says to leave alone. */
  places: Map<string, number[]>;
  doubts: Doubt[];
}

export type Doubt =
  | { kind: "rivals"; role: string; places: number[] }
  | { kind: "misspelt"; place: number; meant: string }
  | { kind: "ignored"; place: number; what: string; certain: boolean };

/** What the rest of the file says. A name that is not ours takes only a role which nothing else fills. */
export interface Surroundings {
  /** The test file's `columns`. */
  given: Map<string, string[] | null>;
  isTable: boolean;
  /** A template names it. */
  isUsed(name: string): boolean;
  /** `wraps` is a shared prompt around the case's own; `whole` is one that needs none. */
  sharedPrompt?: "wraps" | "whole";
  /** A template places other values of the row, so the user decides what is shown. */
  isComposed: boolean;
  hasSharedAnswer: boolean;
  /** What the shared criteria are like. `limits` are those that a wrong answer can pass. */
  sharedChecks?: "limits" | "deciding" | "need-answer";
  /** The first of "question", "prompt" and "input" is the prompt, where a test file would ask. */
  inOrder?: boolean;
  /** Whether the file's right answers mostly hold these keywords. */
  answersHold(keywords: Column, answer: Column): boolean;
}

/** Criteria that a wrong answer can pass, so that beside them the expected answer is still checked. */
export const MERE_LIMITS = /^(min_|max_|not_|json_valid|json_schema|tool_calls|context_recall|faithfulness)/;

export function assignRoles(columns: Column[], around: Surroundings): Roles {
  const taken = new Map<string, Column[]>();
  const free = new Set(columns);
  const doubts: Doubt[] = [];
  const placeOf = (column: Column) => columns.indexOf(column);
  const take = (role: string, ...chosen: Column[]) => {
    if (chosen.length > 0) taken.set(role, [...(taken.get(role) ?? []), ...chosen]);
    for (const column of chosen) free.delete(column);
  };
  for (const [role, names] of around.given) {
    take(role, ...(names ?? []).flatMap((name) => columns.filter((column) => isNamed(column, name))));
  }
  const isOpen = (role: string) => !taken.has(role) && around.given.get(role) !== null;
  const named = new Map(columns.map((column) => [column, roleFor(column, around)]));
  const rankOf = (column: Column) => named.get(column)?.rank ?? 0;
  const isFirm = (column: Column) => named.get(column)?.firm === true;
  const callers = (role: string) => (isOpen(role) ? [...free].filter((each) => named.get(each)?.role === role) : []);
  const isOurs =
    !around.isTable && columns.some(({ name, value }) => name === "criteria" && kindOf(value) === "object");

  const isHeaderless = around.isTable && columns.every(({ name }, at) => name === `column ${at + 1}`);

  const takeBest = (role: string, candidates = callers(role)) => {
    const unused = candidates.filter(({ name }) => !around.isUsed(name));
    const own = candidates.filter(({ name }) => isOurs && name === role);
    const pool = own.length > 0 ? own : unused.length > 0 ? unused : candidates.slice(0, 1);
    const best = pool.filter((column) => rankOf(column) === Math.min(...pool.map(rankOf)));
    if (around.inOrder) best.sort((a, b) => ORDER.indexOf(plainName(b.key)) - ORDER.indexOf(plainName(a.key)));
    take(role, ...best.slice(0, 1));
    const isSettled = (around.inOrder && best.every(isFirm)) || (role === "expected" && taken.has("choices"));
    if (best.length > 1 && !isSettled) doubts.push({ kind: "rivals", role, places: best.map(placeOf) });
  };

  const roles = new Set([...named.values()].flatMap((each) => each?.role ?? []));
  for (const role of roles) {
    if (isCriterion(role)) take(role, ...callers(role).filter((column) => rankOf(column) === 0));
    else if (!DECIDED_LATER.includes(role)) takeBest(role);
  }
  takePrompt();
  takeChoices();
  takeAnswer();
  if (!isOurs && !around.isComposed) take("context", ...callers("context"));

  for (const column of free) {
    const doubt = around.isUsed(column.name) ? undefined : doubtAbout(column, placeOf(column), columns);
    if (doubt && around.given.get(named.get(column)?.role ?? "") !== null) doubts.push(doubt);
  }
  return { places: new Map([...taken].map(([role, chosen]) => [role, chosen.map(placeOf)])), doubts };

  function takePrompt(): void {
    if (!isOpen("prompt")) return;
    const inner = [...free].filter(({ within }) => within === "input");
    const outer = (column: Column) => inner.some(({ path }) => path[0] === column.name);
    const mayGuess = around.sharedPrompt !== "whole";
    const isChat = taken.get("messages")?.some(isFirm);
    const candidates = callers("prompt").filter((column) => isFirm(column) || (mayGuess && !isChat));
    const unnamed = inner.filter((column) => !named.get(column));
    const texts = [...free].filter(({ value }) => kindOf(value) === "text");
    const pair = PAIRS.map((names) => names.flatMap((name) => texts.filter((each) => isNamed(each, name))));
    const plain = candidates.filter((column) => !outer(column));
    if (plain.length > 0) takeBest("prompt", plain);
    else if (isChat) return;
    else if (unnamed.length === 1 && kindOf(unnamed[0]?.value) === "text") take("prompt", ...unnamed);
    else if (candidates.length > 0) takeBest("prompt", candidates);
    else if (!mayGuess || isOurs) return;
    else if (pair.some(({ length }) => length === 2))
      take("prompt", ...(pair.find(({ length }) => length === 2) ?? []));
    else if (isHeaderless) take("prompt", ...columns.slice(0, 1).filter(() => [2, 6].includes(columns.length)));
    else if (columns.length === 2 && callers("expected").length === 1) {
      take("prompt", ...texts.filter((column) => !named.get(column)));
    }
    // An instruction goes before the input that it is about, and a question after the text that it asks about.
    const [prompt] = taken.get("prompt") ?? [];
    for (const column of prompt && !isOurs && !around.isComposed ? candidates.filter((each) => free.has(each)) : []) {
      if (/^(instructions?|task)$/i.test(column.key) && /^input$/i.test(prompt?.key ?? "")) {
        taken.set("prompt", [column, prompt as Column]);
        free.delete(column);
      } else if (rankOf(column) === TEXT_RANK && /^(text|article|document|sentence)$/i.test(column.key)) {
        named.set(column, { role: "context", rank: 0 });
      }
    }
    for (const column of prompt && !isOurs ? texts.filter(({ key }) => key === "premise") : []) {
      named.set(column, { role: "context", rank: 0 });
    }
  }

  function takeChoices(): void {
    if (!isOpen("choices") || taken.has("choice")) return;
    const unused = [...free].filter(({ name, within }) => !around.isUsed(name) && within !== "checks");
    const series = isHeaderless && columns.length === 6 ? columns.slice(1, 5) : findSeries(unused);
    const listed = [callers("choices").slice(0, 1), series, unused.filter(isWrongOption)].find(({ length }) => length);
    const hasKey =
      around.hasSharedAnswer || taken.has("expected") || callers("expected").some((each) => !listed?.includes(each));
    const isKeyed = ({ key, value }: Column) => /target/i.test(key) || kindOf(value) === "records";
    if (listed && (hasKey || isHeaderless || (!isOurs && listed.some(isKeyed)))) take("choices", ...listed);
  }

  function takeAnswer(): void {
    const keywords = [...free].filter(
      (column) => named.get(column)?.role === "contains" && around.given.get("contains") !== null,
    );
    const checks = [...taken.keys()].filter((role) => isCriterion(role) || role === "criteria");
    const { sharedChecks } = around;
    const isDecided =
      sharedChecks === "deciding" || keywords.length > 0 || checks.some((name) => !MERE_LIMITS.test(name));
    const [prompt] = taken.get("prompt") ?? [];
    const isChecked =
      isDecided || ((sharedChecks !== undefined || checks.length > 0) && prompt !== undefined && isFirm(prompt));
    const isWanted = !isChecked || sharedChecks === "need-answer" || taken.has("choices");
    const isText = prompt !== undefined && (rankOf(prompt) >= TEXT_RANK || !named.get(prompt));
    const weakest = !isWanted ? RANK.otherExpected - 1 : isText ? RANK.category : RANK.reply;
    const mayGuess = !around.hasSharedAnswer && (!isOurs || taken.has("choices"));
    const fits = (column: Column) => isFirm(column) || (mayGuess && rankOf(column) <= weakest);
    // A chat's last turn is its reference, so a label beside it is about something else.
    const isLog = taken.has("messages") && !prompt;
    takeBest(
      "expected",
      callers("expected").filter((each) => fits(each) && !(isLog && rankOf(each) === RANK.category)),
    );
    if (isHeaderless && isOpen("expected") && taken.has("prompt")) take("expected", ...columns.slice(-1));
    const [answer] = taken.get("expected") ?? [];
    take("contains", ...keywords.filter((column) => !answer || around.answersHold(column, answer)));
  }
}

const DECIDED_LATER = ["prompt", "choices", "expected", "context"];
/** The last is preferred. */
const ORDER = ["target", "answer", "input", "prompt", "question"];
const PAIRS = [
  ["premise", "hypothesis"],
  ["sentence1", "sentence2"],
  ["question1", "question2"],
  ["text1", "text2"],
];

const isWrongOption = ({ key, value }: Column) =>
  WRONG_OPTION.test(plainName(key)) && (/\d$/.test(key) || kindOf(value) === "list");

/** The role that a column's name gives it here, if its value could serve. */
function roleFor(column: Column, { isTable, isUsed }: Surroundings): NamedRole | undefined {
  const { key, name, value, within } = column;
  const found = namedRole(key);
  if (!found) return undefined;
  const kind = kindOf(value);
  const role = found.role === "criteria" && isPlainWords(value) ? "rubric" : found.role;
  if (within === "input" && !INPUT_ROLES.includes(role)) return undefined;
  if (within === "checks" && !isCriterion(role) && role !== "expected") return undefined;
  if (found.firm && !within) {
    // A column of weather temperatures that a prompt names is no sampling temperature.
    if (isTable && !ALSO_VARIABLES.includes(role) && isUsed(name)) return undefined;
    const isLabel = ["id", "name", "description", "tags"].includes(role);
    return isLabel && (kind === "object" || kind === "records") ? undefined : { ...found, role };
  }
  const kinds = KINDS[role];
  const fits = found.firm || !kinds || kind === "empty" || kinds.includes(kind);
  return fits && !isUsed(name) ? { ...found, role } : undefined;
}

/** `criteria: Stays calm` */
const isPlainWords = (value: unknown) =>
  kindOf(value) === "list" || (kindOf(value) === "text" && !/^\s*\{/.test(value as string));

const INPUT_ROLES = ["prompt", "messages", "system_prompt", "context", "choices"];
const ALSO_VARIABLES = ["id", "name", "description", "prompt", "system_prompt", "expected", "tags"];

const KINDS: Partial<Record<string, Kind[]>> = {
  prompt: ["text", "records", "object"],
  system_prompt: ["text"],
  messages: ["records"],
  context: ["text"],
  contains: ["text", "number", "list"],
  contains_any: ["text", "number", "list"],
  not_contains: ["text", "number", "list"],
  regex: ["text", "list"],
  rubric: ["text", "list", "boolean"],
  tool_calls: ["text", "list", "records", "object"],
  not_called: ["text", "list"],
};

function doubtAbout({ key, name, path, value, within }: Column, place: number, columns: Column[]): Doubt | undefined {
  if (within === "input") return undefined;
  const meaning = meaningOf(key);
  const isFirst = !columns.some((other) => other.name !== name && meaningOf(other.key).name === meaning.name);
  if (meaning.kind === "other" && meaning.name && !namedRole(key) && isFirst) {
    return { kind: "misspelt", place, meant: meaning.name };
  }
  if (meaning.kind === "variable" || !says(value)) return undefined;
  const isCheck = within === "checks" || (isCriterion(namedRole(key)?.role) && !/^keywords?$/i.test(key));
  const why = whyItShouldAct(key) ?? (isCheck ? { what: "a check", certain: false } : undefined);
  // An item of a list of checks is one, whatever its type is called.
  return why && { kind: "ignored", place, ...why, certain: why.certain || typeof path[1] === "number" };
}

/** An empty value, or a no, asks for nothing. */
export const says = (value: unknown) =>
  kindOf(value) !== "empty" && value !== false && !/^(false|no)$/i.test(typeof value === "string" ? value : "");
