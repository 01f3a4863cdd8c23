import type { Problem, Span } from "../../core/problem.js";
import { plural } from "../../core/wording.js";
import { LIMITS } from "../limits.js";
import { errorAt, lineStarts, spansIn, unreadable } from "./document.js";
import type { PartReader, Syntax } from "./syntaxes.js";
import { findLayout } from "./table-layout.js";
import { type Row, rowsOf } from "./table-rows.js";

/** CSV or TSV as spreadsheets save them: one object of text cells for each row under the header. */
export const syntax: Syntax = { partReader };

function partReader(file: string): PartReader {
  let layout: ReturnType<typeof findLayout>;
  let header: Header;
  return ({ text: saved, linesBefore, rowsBefore, isLast }) => {
    const text = saved.replace(/\r\n?/g, "\n");
    const isFirst = linesBefore === 0;
    if (isFirst) layout = findLayout(text, /\.tsv$/i.test(file));
    const { delimiter, headerLine } = layout;
    // A title is kept from the parser, which is twenty times slower on rows that are not as wide as its first.
    const { rows, unclosedAt } = rowsOf(text, delimiter, LIMITS.cases * 2, isFirst ? headerLine : 0);
    const locate = cellLocator(spansIn(file, text, linesBefore), text, delimiter);
    if (unclosedAt !== undefined && isLast) {
      const message = 'A cell in this row opens a quote and never closes it. Inside quotes, write a quote twice: "".';
      return unreadable(file, [errorAt(locate({ cells: [], line: unclosedAt, lines: 1 }), message)]);
    }
    if (isFirst) header = readHeader(rows.shift() ?? { cells: [], line: 0, lines: 1 }, locate);

    const { names, columns } = header;
    const problems = isFirst ? [...header.problems] : [];
    const isHeaderAgain = ({ cells }: Row) => names.length > 1 && names.every((name, at) => name === cells[at]?.trim());
    const body = rows.filter((row) => row.cells.some((cell) => cell.trim()) && !isHeaderAgain(row));
    if ((rowsBefore + body.length) * columns.size > LIMITS.cells) {
      return unreadable(file, [errorAt(header.locate(), `This is over the limit of ${plural(LIMITS.cells, "cell")}.`)]);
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
      table: { delimiter },
      // With its line ends as they were saved, since the next part starts that many bytes back.
      rest: unclosedAt === undefined ? undefined : saved.slice(lineStarts(saved)[unclosedAt]),
      locate([index, name], part) {
        const column = columns.get(String(name));
        const row = part && column !== undefined ? undefined : body[Number(index)];
        return row ? locate(row, column) : header.locate(column);
      },
    };
  };
}

interface Header {
  names: string[];
  /** The place of each column that has a name. */
  columns: Map<string, number>;
  problems: Problem[];
  locate(column?: number): Span;
}

function readHeader(row: Row, locate: LocateCell): Header {
  const names = row.cells.map((cell) => cell.trim());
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

type LocateCell = (row: Row, column?: number) => Span;

/** The parser gives cells without their offsets, so a cell is found again in its row's text when it is asked for. */
function cellLocator(span: ReturnType<typeof spansIn>, text: string, delimiter: string): LocateCell {
  const cell = new RegExp(`( *"[^"]*(?:""[^"]*)*")?[^${delimiter}\\n]*`, "y");
  let starts: number[] | undefined;
  return ({ line, lines, cells }, column) => {
    starts ??= lineStarts(text);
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
