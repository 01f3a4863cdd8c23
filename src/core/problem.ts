import { UsageError } from "./errors.js";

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
    const shown = problems.slice(0, MOST_SHOWN).map(formatProblem);
    if (problems.length > MOST_SHOWN) shown.push(`…and ${problems.length - MOST_SHOWN} more.`);
    super(shown.join("\n"), first && { action: "open-file", file: first.file, line: first.line, column: first.column });
  }
}

const MOST_SHOWN = 100;

export function formatProblem({ file, line, column, message }: Problem): string {
  return `${file}:${line}:${column}: ${message}`;
}

/** An error that is placed by a single point, or that is about the file as a whole. */
export function problemAt(file: string, message: string, line = 1, column = 1): Problem {
  return { file, line, column, endLine: line, endColumn: column + 1, severity: "error", message };
}
