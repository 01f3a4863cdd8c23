import type { parse } from "csv-parse/sync";
import { meaningOf } from "../native/key-names.js";

export interface Row {
  cells: string[];
  /** From 0. */
  line: number;
  lines: number;
}

/** Which character parts the cells, and which row is the header. Both are told by the column names that we know. */
export function findLayout(parser: typeof parse, text: string, tabs: boolean): { delimiter: string; headerAt: number } {
  const start = text.slice(0, SAMPLE);
  const [, declared] = /^"?sep=([,;|\t])"?[,;\t]*\n/i.exec(start) ?? [];
  const candidates = declared ? [declared] : tabs ? ["\t", ",", ";"] : [",", ";", "\t", "|"];
  const layouts = candidates.map((delimiter) => {
    const filled = rowsOf(parser, start, delimiter, 200)
      .rows.map(({ cells }, at) => ({ at, cells: cells.map((cell) => cell.trim()).filter(Boolean) }))
      .filter(({ at, cells }) => cells.length > 0 && !(declared && at === 0))
      .map(({ at, cells }) => ({ at, width: cells.length, known: cells.filter(isKnown).length, cells }))
      .slice(0, 12);
    // Only a title may be passed over: a row of one cell or, above a header that is beyond doubt, a narrower one.
    const possible = filled.filter(({ width, known, cells }, at) =>
      filled
        .slice(0, at)
        .every(
          (above) =>
            (above.width === 1 && (width > 1 || isPrompt(cells))) ||
            (known > 1 && above.known < known && isPrompt(cells)),
        ),
    );
    const header = possible.reduce<(typeof filled)[number] | undefined>(
      (best, row) =>
        !best ||
        row.known > best.known ||
        (best.known + best.width === 1 && delimiter === candidates[0] && agrees(row, filled))
          ? row
          : best,
      undefined,
    );
    const agreeing = header && header.width > 1 ? filled.filter(({ width }) => width === header.width).length : 0;
    return { delimiter, headerAt: header?.at ?? 0, known: header?.known ?? 0, agreeing, width: header?.width ?? 0 };
  });
  const plausible = layouts.filter(({ known, headerAt }, at) => at === 0 || known > 0 || !tabs || headerAt === 0);
  const [best] = plausible.sort((a, b) => b.known - a.known || b.agreeing - a.agreeing || a.headerAt - b.headerAt);
  return best as (typeof layouts)[number];
}

const SAMPLE = 65_536;

const isKnown = (cell: string) => cell.startsWith("__") || (cell.length < 40 && meaningOf(cell).kind !== "other");
const isPrompt = (cells: string[]) => cells.some((cell) => isKnown(cell) && meaningOf(cell).name === "prompt");

/** With no name that we know, a row under a title is the header only if the rows below it are split as well. */
function agrees(row: { at: number; width: number }, rows: { at: number; width: number }[]): boolean {
  const below = rows.filter(({ at }) => at > row.at);
  return row.width > 1 && below.length > 0 && below.every(({ width }) => width > 1);
}

/** Every row, empty ones too, up to the line of a quote that is never closed. */
export function rowsOf(parser: typeof parse, text: string, delimiter: string, most: number) {
  const options = { delimiter, record_delimiter: "\n", relax_column_count: true, relax_quotes: true, to: most };
  let unclosed = false;
  const records: string[][] = parser(text, {
    ...options,
    ltrim: true,
    skip_records_with_error: true,
    on_skip() {
      unclosed = true;
    },
  });
  let line = 0;
  const rows = records.map((cells): Row => {
    const lines = cells.reduce((count, cell) => (cell.includes("\n") ? count + cell.split("\n").length - 1 : count), 1);
    line += lines;
    return { cells, line: line - lines, lines };
  });
  return { rows, unclosedAt: unclosed ? line : undefined };
}
