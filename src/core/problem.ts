import { closest, distance } from "fastest-levenshtein";
import { UsageError } from "./errors.js";
import { groupBy } from "./group-by.js";

/** Something wrong in a file, at the place where it is. */
export interface Problem extends Span {
  severity: "error" | "warning";
  message: string;
  /** The one case that this spoils. An error with no case spoils the file. */
  caseId?: string;
}

/** Lines and columns count from 1; the end is exclusive. */
export interface Span {
  file: string;
  line: number;
  column: number;
  endLine: number;
  endColumn: number;
}

/** Problems that keep a run from starting. */
export class ProblemsError extends UsageError {
  constructor(readonly problems: Problem[]) {
    const [first] = problems;
    const lines = formatProblems(problems);
    const shown = lines.slice(0, MOST_SHOWN);
    if (lines.length > MOST_SHOWN) shown.push(`…and ${lines.length - MOST_SHOWN} more.`);
    super(shown.join("\n"), first && { action: "open-file", file: first.file, line: first.line, column: first.column });
  }
}

/** Throws a `ProblemsError` if any of these is an error. */
export function refuseErrors(problems: Problem[]): void {
  const errors = problems.filter(({ severity }) => severity === "error");
  if (errors.length > 0) throw new ProblemsError(errors);
}

const MOST_SHOWN = 100;
const MOST_ALIKE = 2;

/** A line for each, but one for many that are alike. */
export function formatProblems(problems: Problem[]): string[] {
  return groupBy(problems, ({ file, message }) => `${file}\n${message}`).flatMap((same) => {
    if (same.length <= MOST_ALIKE) return same.map(formatProblem);
    const more = same.slice(1, 6).map(({ line }) => line);
    return `${formatProblem(same[0])} The same at lines ${more.join(", ")}${same.length > 6 ? ` and ${same.length - 6} more` : ""}.`;
  });
}

export function formatProblem({ file, line, column, message }: Problem): string {
  return `${file}:${line}:${column}: ${message}`;
}

/** An error that is placed by a single point, or that is about the file as a whole. */
export function problemAt(file: string, message: string, line = 1, column = 1): Problem {
  return { file, line, column, endLine: line, endColumn: column + 1, severity: "error", message };
}

/** ` Did you mean "contains"?`, or nothing when no known name is close. */
export function suggestName(name: string, known: readonly string[]): string {
  if (known.length === 0) return "";
  const typed = name.toLowerCase();
  const nearest = closest(typed, known);
  if (distance(typed, nearest) <= Math.max(2, nearest.length / 3)) return ` Did you mean "${nearest}"?`;
  const longer = known.find((candidate) => candidate.includes(typed) || typed.includes(candidate));
  return longer === undefined ? "" : ` Did you mean "${longer}"?`;
}

/** The name that a message suggests, and the names before it that it may stand for, nearest first. */
export function suggestionIn(message: string): { meant: string; typed: string[] } | undefined {
  const [, said = "", meant] = /^(.*) Did you mean "([^"]+)"\?/s.exec(message) ?? [];
  const typed = [...said.matchAll(/"([^"]+)"|\{\{(.+?)\}\}/g)].map(([, word, variable]) => word ?? variable ?? "");
  return meant === undefined ? undefined : { meant, typed: typed.reverse() };
}
