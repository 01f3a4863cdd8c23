import { mayNameFiles, meaningOf, missingRoleOf, type NamedRole, namedRole, plainName } from "./column-names.js";
import { looksAttachable } from "./read-values.js";
import { takeAnswer, takeChoices, takeContext, takePrompt } from "./role-rules.js";
import { asksForSomething, type Column, isCriterion, isNamed, type Kind, kindOf } from "./row-columns.js";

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

export function assignRoles(columns: Column[], hints: FileHints): Roles {
  const row = new Assignment(columns, hints);
  for (const [role, names] of hints.given) {
    const named = (names ?? []).flatMap((name) => columns.filter((column) => isNamed(column, name)));
    row.take(role, named);
  }
  const hasTools = hints.hasSharedTools || columns.some((column) => row.roleOf(column) === "tools");
  // With no tools given, only the user's own system can call one, and it need not report that.
  const isSure = (column: Column) =>
    row.rankOf(column) === 0 &&
    (hasTools || row.isFirm(column) || !/^(tool_calls|not_called)$/.test(row.roleOf(column) ?? ""));
  // In our own format, a key such as `pdf` is the user's note.
  const isMeant = (column: Column) => !row.isOurs || missingRoleOf(column.key) !== undefined;
  for (const role of new Set(columns.flatMap((column) => row.roleOf(column) ?? []))) {
    if (isCriterion(role)) row.take(role, row.namedFor(role).filter(isSure));
    else if (role === "attachments") row.take(role, row.namedFor(role).filter(isMeant));
    else if (!["prompt", "choices", "expected", "context"].includes(role)) row.takeBest(role);
  }
  takePrompt(row);
  takeChoices(row);
  takeAnswer(row);
  takeContext(row);

  const placesOf = (chosen: Column[]) => chosen.map((column) => columns.indexOf(column));
  const unexplained = row.free.filter(
    (column) => !hints.isUsed(column.name) && hints.given.get(row.roleOf(column) ?? "") !== null,
  );
  return {
    places: new Map([...row.taken].map(([role, chosen]) => [role, placesOf(chosen)])),
    doubts: [
      ...row.rivals.map(([role, rivals]): Doubt => ({ kind: "rivals", role, places: placesOf(rivals) })),
      ...unexplained.flatMap((column) => doubtAbout(column, columns) ?? []),
    ],
  };
}

function doubtAbout(column: Column, columns: Column[]): Doubt | undefined {
  const { key, path, value, within } = column;
  if (within === "input") return undefined;
  const place = columns.indexOf(column);
  const meaning = meaningOf(key);
  const isFirst = !columns.some((other) => other !== column && meaningOf(other.key).name === meaning.name);
  if (meaning.kind === "other" && meaning.name && !namedRole(key) && isFirst) {
    return { kind: "misspelt", place, meant: meaning.name };
  }
  if (meaning.kind === "variable" || !asksForSomething(value)) return undefined;
  if (mayNameFiles(key) && !missingRoleOf(key) && looksAttachable(value)) {
    return { kind: "ignored", place, what: "an image or attachment", certain: false };
  }
  const isCheck = within === "checks" || (isCriterion(namedRole(key)?.role) && !/^keywords?$/i.test(key));
  const why = missingRoleOf(key) ?? (isCheck ? { what: "a check", certain: false } : undefined);
  // An item of a list of checks is one, whatever its type is called.
  const isListed = within === "checks" && typeof path[1] === "number";
  return why && { kind: "ignored", place, what: why.what, certain: why.certain || isListed };
}

/** What the rest of the file says. A name that is not ours takes only a role which nothing else fills. */
export interface FileHints {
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
  hasSharedTools?: boolean;
  hasSharedAttachments?: boolean;
  /** What the shared criteria are like. `limits` are those that a wrong answer can pass. */
  sharedChecks?: "limits" | "deciding" | "need-answer";
  /** The first of "question", "prompt" and "input" is the prompt, where a test file would ask. */
  inOrder?: boolean;
  /** The file's first rows, for what one row cannot tell. */
  sample(): Record<string, unknown>[];
}

/** The columns of one row, while they are being given their roles. */
export class Assignment {
  readonly taken = new Map<string, Column[]>();
  /** Columns that could each have a role. The first of them was given it. */
  readonly rivals: [role: string, columns: Column[]][] = [];
  /** The case is in our own format, where any other key is the user's note. */
  readonly isOurs: boolean;
  readonly isHeaderless: boolean;
  private readonly named: Map<Column, NamedRole | undefined>;

  constructor(
    readonly columns: Column[],
    readonly hints: FileHints,
  ) {
    this.named = new Map(columns.map((column) => [column, roleFor(column, hints)]));
    this.isOurs =
      !hints.isTable && columns.some(({ name, value }) => name === "criteria" && kindOf(value) === "object");
    this.isHeaderless = hints.isTable && columns.every(({ name }, at) => name === `column ${at + 1}`);
  }

  get free(): Column[] {
    const taken = new Set([...this.taken.values()].flat());
    return this.columns.filter((column) => !taken.has(column));
  }

  roleOf = (column: Column) => this.named.get(column)?.role;
  rankOf = (column: Column) => this.named.get(column)?.rank ?? 0;
  isFirm = (column: Column) => this.named.get(column)?.firm === true;
  /** The first column that was given this role. */
  holder = (role: string) => this.taken.get(role)?.[0];
  isOpen = (role: string) => !this.taken.has(role) && this.hints.given.get(role) !== null;

  /** The columns whose names ask for a role that is still open. */
  namedFor(role: string): Column[] {
    return this.isOpen(role) ? this.free.filter((column) => this.roleOf(column) === role) : [];
  }

  take(role: string, columns: Column[]): void {
    if (columns.length > 0) this.taken.set(role, [...(this.taken.get(role) ?? []), ...columns]);
  }

  takeBest(role: string, candidates = this.namedFor(role)): void {
    const { isUsed, inOrder } = this.hints;
    const unused = candidates.filter(({ name }) => !isUsed(name));
    const own = candidates.filter(({ name }) => this.isOurs && name === role);
    const pool = own.length > 0 ? own : unused.length > 0 ? unused : candidates.slice(0, 1);
    const best = pool.filter((column) => this.rankOf(column) === Math.min(...pool.map(this.rankOf)));
    if (inOrder) best.sort((a, b) => PREFERRED.indexOf(plainName(b.key)) - PREFERRED.indexOf(plainName(a.key)));
    this.take(role, best.slice(0, 1));
    // Beside options, a letter, an index and a text all name the same one.
    const isSettled = (inOrder && best.every(this.isFirm)) || (role === "expected" && this.taken.has("choices"));
    if (best.length > 1 && !isSettled) this.rivals.push([role, best]);
  }
}

/** From the least. */
const PREFERRED = ["target", "answer", "input", "prompt", "question"];

/** The role that a column's name gives it here, if its value could serve. */
function roleFor({ key, name, value, within }: Column, { isTable, isUsed }: FileHints): NamedRole | undefined {
  const found = namedRole(key);
  if (!found) return undefined;
  const kind = kindOf(value);
  const role = roleByValue(found.role, key, value);
  if (within === "input" && !INPUT_ROLES.includes(role)) return undefined;
  if (within === "checks" && !isCriterion(role) && role !== "expected") return undefined;
  // What a template names is text for the prompt, or a part of a path.
  if ((role === "attachments" || role === "output_schema") && isUsed(name)) return undefined;
  if (role === "attachments" && !found.firm) return looksAttachable(value) ? found : undefined;
  if (found.firm && !within) {
    // A column of weather temperatures that a prompt names is no sampling temperature.
    if (isTable && !ALSO_VARIABLES.includes(role) && isUsed(name)) return undefined;
    const isLabel = ["id", "name", "description", "tags"].includes(role);
    const isOther = isLabel ? kind === "object" || kind === "records" : role === "tools" && kind === "list";
    return isOther ? undefined : { ...found, role };
  }
  const fits = found.firm || kind === "empty" || (KINDS[role]?.includes(kind) ?? true);
  return fits && !isUsed(name) ? { ...found, role } : undefined;
}

function roleByValue(role: string, key: string, value: unknown): string {
  const kind = kindOf(value);
  const isWords = kind === "list" || (kind === "text" && !/^\s*[{[]/.test(value as string));
  if (role === "criteria" && (isWords || kind === "records")) return "rubric";
  if (role === "any_of" && kind === "list") return "contains_any";
  return /^expects?$/i.test(key) && kind === "list" ? "contains" : role;
}

const INPUT_ROLES = ["prompt", "messages", "system_prompt", "context", "choices", "attachments"];
const ALSO_VARIABLES = ["id", "name", "description", "prompt", "system_prompt", "expected", "tags"];

const KINDS: Partial<Record<string, Kind[]>> = {
  prompt: ["text", "list", "records", "object"],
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
