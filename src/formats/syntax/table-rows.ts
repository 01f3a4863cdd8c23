import { parse } from "csv-parse/sync";
import { lineStarts } from "./document.js";

export interface Row {
  cells: string[];
  /** From 0. */
  line: number;
  lines: number;
}

/** Every row, empty ones too, up to the line of a quote that is never closed. Spaces outside quotes are padding. */
export function rowsOf(
  text: string,
  delimiter: string,
  most: number,
  firstLine = 0,
): { rows: Row[]; unclosedAt?: number } {
  let starts = firstLine > 0 ? lineStarts(text) : undefined;
  // Sheets leaves a cell such as `"Hi" she said` unquoted in TSV, and the parser takes that only when it trims no ends.
  const { records, whole } = recordsOf(text.slice(starts?.[firstLine]), { delimiter, to: most });
  let line = firstLine;
  const rows = records.map((cells): Row => {
    const lines = cells.reduce((count, cell) => (cell.includes("\n") ? count + cell.split("\n").length - 1 : count), 1);
    const row = { cells, line, lines };
    line += lines;
    if (cells.every((cell) => cell === cell.trimEnd())) return row;
    starts ??= lineStarts(text);
    const written = text.slice(starts[row.line], starts[line]);
    if (!written.includes('"')) return { ...row, cells: cells.map((cell) => cell.trimEnd()) };
    const trimmed = recordsOf(written, { delimiter, rtrim: true });
    return { ...row, cells: (trimmed.whole && trimmed.records[0]) || cells };
  });
  return { rows, unclosedAt: whole ? undefined : line };
}

function recordsOf(text: string, options: { delimiter: string; to?: number; rtrim?: boolean }) {
  let whole = true;
  const records: string[][] = parse(text, {
    ...options,
    record_delimiter: "\n",
    relax_column_count: true,
    relax_quotes: true,
    ltrim: true,
    skip_records_with_error: true,
    on_skip() {
      whole = false;
      return undefined;
    },
  });
  return { records, whole };
}
