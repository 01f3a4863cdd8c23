import { meaningOf } from "../native/key-names.js";
import { takeAnswer, takeChoices } from "./assign-answer.js";
import { takeContext, takePrompt } from "./assign-prompt.js";
import { Assignment, type FileHints } from "./assignment.js";
import { missingRoleOf, namedRole } from "./column-names.js";
import { type Column, isCriterion, isNamed, says } from "./row-columns.js";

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

export function assignRoles(columns: Column[], around: FileHints): Roles {
  const row = new Assignment(columns, around);
  for (const [role, names] of around.given) {
    row.take(
      role,
      (names ?? []).flatMap((name) => columns.filter((column) => isNamed(column, name))),
    );
  }
  const hasTools = around.hasSharedTools || columns.some((column) => row.roleOf(column) === "tools");
  // With no tools given, only the user's own system can call one, and it need not report that.
  const isSure = (column: Column) =>
    row.rankOf(column) === 0 &&
    (hasTools || row.isFirm(column) || !/^(tool_calls|not_called)$/.test(row.roleOf(column) ?? ""));
  for (const role of new Set(columns.flatMap((column) => row.roleOf(column) ?? []))) {
    if (isCriterion(role)) row.take(role, row.callers(role).filter(isSure));
    else if (!["prompt", "choices", "expected", "context"].includes(role)) row.takeBest(role);
  }
  takePrompt(row);
  takeChoices(row);
  takeAnswer(row);
  takeContext(row);

  const placesOf = (chosen: Column[]) => chosen.map((column) => columns.indexOf(column));
  const unexplained = row.free.filter(
    (column) => !around.isUsed(column.name) && around.given.get(row.roleOf(column) ?? "") !== null,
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
  if (meaning.kind === "variable" || !says(value)) return undefined;
  const isCheck = within === "checks" || (isCriterion(namedRole(key)?.role) && !/^keywords?$/i.test(key));
  const why = missingRoleOf(key) ?? (isCheck ? { what: "a check", certain: false } : undefined);
  // An item of a list of checks is one, whatever its type is called.
  return (
    why && {
      kind: "ignored",
      place,
      ...why,
      certain: why.certain || (within === "checks" && typeof path[1] === "number"),
    }
  );
}
