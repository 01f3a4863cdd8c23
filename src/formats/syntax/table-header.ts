import type { Problem, Span } from "../../core/problem.js";
import { LIMITS } from "../limits.js";
import { errorAt } from "./document.js";
import type { Row } from "./table-rows.js";

export interface Header {
  names: string[];
  /** The place of each column that has a name. */
  columns: Map<string, number>;
  problems: Problem[];
  locate(column?: number): Span;
}

export type LocateCell = (row: Row, column?: number) => Span;

/** The columns of a table that begins with this row. Where the row is data, they are named by their places. */
export function readHeader(row: Row, isData: boolean, locate: LocateCell): Header {
  const names = row.cells.map((cell, at) => (isData ? `column ${at + 1}` : cell.trim()));
  const problems: Problem[] = [];
  const columns = new Map<string, number>();
  names.forEach((name, at) => {
    if (columns.has(name)) {
      const message = `Two columns are named "${name}". Rename one, or put a list such as ["a", "b"] in one cell.`;
      if (problems.length < LIMITS.problems) problems.push(errorAt(locate(row, at), message));
    } else if (name !== "" && name !== "__proto__") columns.set(name, at);
  });
  return { names, columns, problems, locate: (column) => locate(row, column) };
}

/** Without empty rows, and without the header where it is repeated. */
export function bodyOf(rows: Row[], { names }: Header): Row[] {
  const isHeaderAgain = ({ cells }: Row) => names.length > 1 && names.every((name, at) => name === cells[at]?.trim());
  return rows.filter((row) => row.cells.some((cell) => cell.trim()) && !isHeaderAgain(row));
}

export function recordOf({ cells }: Row, { columns }: Header): Record<string, string> {
  const record: Record<string, string> = {};
  for (const [name, at] of columns) record[name] = cells[at] ?? "";
  return record;
}
