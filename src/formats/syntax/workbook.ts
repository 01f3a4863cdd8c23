import type { Problem, Span } from "../../core/problem.js";
import { formatCount } from "../../core/wording.js";
import { type Document, spanOfRow } from "./document.js";
import type { Syntax } from "./syntaxes.js";
import { bodyOf, type Header, readHeader, recordOf } from "./table-header.js";
import { findStart } from "./table-layout.js";
import type { Row } from "./table-rows.js";
import { CELL_ERROR, NOT_CALCULATED } from "./workbook-cells.js";
import { type Sheet, sheetsIn } from "./workbook-sheets.js";

/** An Excel workbook, as the rows that its sheets of cases would give as CSV. */
export const syntax: Syntax = { readBytes };

async function readBytes(file: string, bytes: Uint8Array): Promise<Document> {
  const tables = (await sheetsIn(bytes)).map((sheet) => tableOf(file, sheet)).filter(({ width }) => width > 0);
  const taken = sheetsOfCases(tables);
  const rows = taken.flatMap((table) => table.body.map((row) => ({ table, row })));
  const passedOver = tables.filter((table) => !taken.includes(table));
  return {
    file,
    data: rows.map(({ table, row }) => recordOf(row, table.header)),
    problems: [
      ...(passedOver.length > 0 ? [skippedSheetsWarning(file, taken, passedOver)] : []),
      ...taken.flatMap((table) => [...table.header.problems, ...cellProblems(table)]),
    ],
    table: { delimiter: "," },
    locate([index, name], part) {
      const { table, row } = rows[Number(index)] ?? {};
      if (!table || !row) return spanOfRow(file);
      const column = table.header.columns.get(String(name));
      return part && column !== undefined ? table.header.locate(column) : table.locate(row, column);
    },
  };
}

interface Table extends Omit<Sheet, "rows"> {
  header: Header;
  body: Row[];
  hasPrompt: boolean;
  width: number;
  locate(row: Row, column?: number): Span;
}

function tableOf(file: string, { rows, ...sheet }: Sheet): Table {
  const locate = ({ line }: Row, column = 0) => spanOfRow(file, line + 1, column + 1, sheet.name);
  const { line, isData, hasPrompt, width } = findStart(rows, true);
  const header = readHeader(rows[line] ?? { cells: [], line, lines: 1 }, isData, locate);
  return { ...sheet, header, body: bodyOf(rows.slice(isData ? line : line + 1), header), hasPrompt, width, locate };
}

function sheetsOfCases(tables: Table[]): Table[] {
  const shown = tables.filter(({ isHidden }) => !isHidden);
  const asking = shown.filter(({ hasPrompt, body }) => hasPrompt && body.length > 0);
  // A column of notes may well be headed "Instructions".
  const wide = asking.filter(({ width }) => width > 1);
  if (asking.length > 0 && wide.length === 0 && shown.every(({ width }) => width === 1)) return asking;
  const size = ({ body, width }: Table) => body.length * width;
  return wide.length > 0 ? wide : shown.toSorted((a, b) => size(b) - size(a)).slice(0, 1);
}

function skippedSheetsWarning(file: string, taken: Table[], passedOver: Table[]): Problem {
  const names = (tables: Table[]) =>
    tables.map(({ name, isHidden }) => `"${name}"${isHidden ? " (hidden)" : ""}`).join(", ");
  const sheets = (tables: Table[]) => `the ${tables.length > 1 ? "sheets" : "sheet"} ${names(tables)}`;
  const which = taken.some(({ hasPrompt }) => hasPrompt)
    ? `The cases are taken from ${sheets(taken)}.`
    : `No sheet has a prompt beside other columns, so the cases are taken from the largest, ${names(taken)}.`;
  return { ...spanOfRow(file), severity: "warning", message: `${which} Passed over: ${sheets(passedOver)}.` };
}

/** One problem of each kind stands for a sheet, since a formula is mostly filled down a whole column. */
function cellProblems({ header, body, locate }: Table): Problem[] {
  const first = (severity: Problem["severity"], isIt: (cell: string) => boolean, say: (cell: string) => string) => {
    const found = body.flatMap((row) =>
      [...header.columns].filter(([, at]) => isIt(row.cells[at] ?? "")).map(([name, at]) => ({ row, name, at })),
    );
    return found.slice(0, 1).map(({ row, name, at }): Problem => {
      const others = found.length > 1 ? ` (and ${formatCount(found.length - 1)} more like it)` : "";
      return { ...locate(row, at), severity, message: `The cell under "${name}"${others} ${say(row.cells[at] ?? "")}` };
    });
  };
  const advice = "Open the file in Excel or LibreOffice, have it recalculate, and save it.";
  return [
    ...first(
      "error",
      (cell) => cell === NOT_CALCULATED,
      () => `has a formula whose value was never saved. ${advice}`,
    ),
    ...first(
      "warning",
      (cell) => CELL_ERROR.test(cell),
      (cell) => `shows the error ${cell}, which is taken as its text.`,
    ),
  ];
}
