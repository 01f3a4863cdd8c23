import type { Problem, Span } from "../../core/problem.js";
import { plural } from "../../core/wording.js";
import { LIMITS } from "../limits.js";
import { type Document, errorAt, spansIn, unreadable } from "./document.js";
import { findLayout, type Row, rowsOf } from "./table-layout.js";

/** CSV or TSV as spreadsheets save them: one object of text cells for each row under the header. */
export async function readTable(file: string, saved: string): Promise<Document> {
  const { parse } = await import("csv-parse/sync");
  const text = saved.replace(/\r\n?/g, "\n");
  const { delimiter, headerAt } = findLayout(parse, text, /\.tsv$/i.test(file));
  const { rows, unclosedAt } = rowsOf(parse, text, delimiter, LIMITS.cases * 2);
  const locate = cellLocator(file, text, delimiter);
  if (unclosedAt !== undefined) {
    const message = 'A cell in this row opens a quote and never closes it. Inside quotes, write a quote twice: "".';
    return unreadable(file, [errorAt(locate({ cells: [], line: unclosedAt, lines: 1 }), message)]);
  }

  const header = rows[headerAt] ?? { cells: [], line: 0, lines: 1 };
  const names = header.cells.map((cell) => cell.trim());
  const problems: Problem[] = [];
  const columns = new Map<string, number>();
  names.forEach((name, at) => {
    if (columns.has(name)) {
      const message = `Two columns are named "${name}". Rename one, or put a list such as ["a", "b"] in one cell.`;
      if (problems.length < LIMITS.problems) problems.push(errorAt(locate(header, at), message));
    } else if (name !== "" && name !== "__proto__") columns.set(name, at);
  });
  const isHeaderAgain = ({ cells }: Row) => names.length > 1 && names.every((name, at) => name === cells[at]?.trim());
  const body = rows.slice(headerAt + 1).filter((row) => row.cells.some((cell) => cell.trim()) && !isHeaderAgain(row));
  if (body.length * columns.size > LIMITS.cells) {
    return unreadable(file, [errorAt(locate(header), `This is over the limit of ${plural(LIMITS.cells, "cell")}.`)]);
  }
  const data = body.map((row) => {
    const extra = row.cells.findIndex((cell, at) => at >= names.length && cell.trim() !== "");
    if (extra >= 0 && problems.length < LIMITS.problems) {
      const advice = `Put quotes around a cell that holds ${delimiter === "\t" ? "a tab" : `"${delimiter}"`}.`;
      const message = `This row has more cells than the header's ${plural(names.length, "column")}. ${advice}`;
      problems.push(errorAt(locate(row, extra), message));
    }
    const record: Record<string, string> = {};
    for (const [name, at] of columns) record[name] = row.cells[at] ?? "";
    return record;
  });
  return {
    file,
    data,
    problems,
    table: true,
    locate([index, name], part) {
      const column = columns.get(String(name));
      return locate(part && column !== undefined ? header : (body[Number(index)] ?? header), column);
    },
  };
}

/** The parser gives cells without their offsets, so a cell is found again in its row's text when it is asked for. */
function cellLocator(file: string, text: string, delimiter: string): (row: Row, column?: number) => Span {
  const span = spansIn(file, text);
  const cell = new RegExp(`( *"[^"]*(?:""[^"]*)*")?[^${delimiter}\\n]*`, "y");
  let starts: number[] | undefined;
  return ({ line, lines, cells }, column) => {
    starts ??= [0, ...Array.from(text.matchAll(/\n/g), ({ index }) => index + 1)];
    let start = starts[line] ?? text.length;
    if (column === undefined || column >= cells.length)
      return span(start, (starts[line + lines] ?? text.length + 1) - 1);
    for (let at = 0; ; at++, start = cell.lastIndex + 1) {
      cell.lastIndex = Math.min(start, text.length);
      cell.test(text);
      if (at === column) return span(start, cell.lastIndex);
    }
  };
}
