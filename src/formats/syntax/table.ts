import { plural } from "../../core/wording.js";
import { LIMITS, TOO_MANY_CELLS } from "../limits.js";
import { errorAt, lineStarts, spansIn, unreadable } from "./document.js";
import type { PartReader, Syntax } from "./syntaxes.js";
import { bodyOf, type Header, type LocateCell, readHeader, recordOf } from "./table-header.js";
import { findLayout } from "./table-layout.js";
import { rowsOf } from "./table-rows.js";

/** CSV or TSV as spreadsheets save them: one object of text cells for each row under the header. */
export const syntax: Syntax = { partReader };

function partReader(file: string): PartReader {
  let layout: ReturnType<typeof findLayout>;
  let header: Header;
  return ({ text: saved, linesBefore, rowsBefore, isLast }) => {
    const text = saved.replace(/\r\n?/g, "\n");
    const isFirst = linesBefore === 0;
    if (isFirst) layout = findLayout(text, /\.tsv$/i.test(file));
    const { delimiter, line, isData } = layout;
    // A title is kept from the parser, which is twenty times slower on rows that are not as wide as its first.
    const { rows, unclosedAt } = rowsOf(text, delimiter, LIMITS.cases * 2, isFirst ? line : 0);
    const locate = cellLocator(spansIn(file, text, linesBefore), text, delimiter);
    if (unclosedAt !== undefined && isLast) {
      const message = 'A cell in this row opens a quote and never closes it. Inside quotes, write a quote twice: "".';
      return unreadable(file, [errorAt(locate({ cells: [], line: unclosedAt, lines: 1 }), message)]);
    }
    if (isFirst)
      header = readHeader((isData ? rows[0] : rows.shift()) ?? { cells: [], line: 0, lines: 1 }, isData, locate);

    const { names, columns } = header;
    const problems = isFirst ? [...header.problems] : [];
    const body = bodyOf(rows, header);
    if ((rowsBefore + body.length) * columns.size > LIMITS.cells) {
      return unreadable(file, [errorAt(header.locate(), TOO_MANY_CELLS)]);
    }
    const data = body.map((row) => {
      const extra = row.cells.findIndex((cell, at) => at >= names.length && cell.trim() !== "");
      if (extra >= 0 && problems.length < LIMITS.problems) {
        const advice = `Put quotes around a cell that holds ${delimiter === "\t" ? "a tab" : `"${delimiter}"`}.`;
        const message = `This row has more cells than the ${isData ? "first row" : "header"}'s ${plural(names.length, "column")}. ${advice}`;
        problems.push(errorAt(locate(row, extra), message));
      }
      return recordOf(row, header);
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
