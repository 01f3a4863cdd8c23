import type { Problem, Span } from "../../core/problem.js";

/** A file as plain data, whatever its syntax, and the way back from a value to where it is written. */
export interface Document {
  file: string;
  /** Undefined when the text could not be read at all. */
  data: unknown;
  problems: Problem[];
  /** Where the value or its key is; for a path that leads nowhere, the last value on the way. */
  locate(path: Path, part?: "key"): RowSpan;
  /** How a number or boolean is spelt in the file, for when it stands for text: `1.10`, `007`. */
  spelling?(path: Path, value: number | boolean): string | undefined;
  /** The data is rows of text cells, whose keys are written once, in a header. */
  table?: { delimiter: string };
  /** Where this is only some rows of a large file: reads those that follow. */
  next?(): Document;
  /** Reads these rows once more, so that they need not be held. */
  again?(): Document;
}

export type Path = readonly (string | number)[];

/** One value of a document. */
export interface Place {
  document: Document;
  path: Path;
}

export function inside({ document, path }: Place, ...keys: Path): Place {
  return { document, path: [...path, ...keys] };
}

export const spanOf = ({ document, path }: Place): Span => document.locate(path);

/** A place in a file that is not text, where the line is a row. */
export interface RowSpan extends Span {
  /** Such as `Sheet "Billing", row 7`. */
  row?: string;
}

/** With no row, the file as a whole. */
export function spanOfRow(file: string, row?: number, column = 1, sheet?: string): RowSpan {
  const span = { file, line: row ?? 1, column, endLine: row ?? 1, endColumn: column + 1 };
  if (row === undefined) return span;
  return { ...span, row: sheet === undefined ? `Row ${row}` : `Sheet "${sheet}", row ${row}` };
}

export function unreadable(file: string, problems: Problem[]): Document {
  return { file, data: undefined, problems, locate: () => ({ file, line: 1, column: 1, endLine: 1, endColumn: 2 }) };
}

/** Turns offsets into lines and columns. The lines are counted on first use, which most runs never reach. */
export function spansIn(file: string, text: string, linesBefore = 0): (start: number, end: number) => Span {
  let starts: number[] | undefined;
  const point = (offset: number) => {
    starts ??= lineStarts(text);
    let low = 0;
    for (let high = starts.length - 1; low < high; ) {
      const middle = (low + high + 1) >> 1;
      if ((starts[middle] as number) <= offset) low = middle;
      else high = middle - 1;
    }
    return { line: linesBefore + low + 1, column: offset - (starts[low] as number) + 1 };
  };
  return (start, end) => {
    const { line, column } = point(start);
    const last = point(Math.max(start, end));
    return { file, line, column, endLine: last.line, endColumn: last.column };
  };
}

export function lineStarts(text: string): number[] {
  const starts = [0];
  for (const lineEnd = /\r\n?|\n/g; lineEnd.test(text); ) starts.push(lineEnd.lastIndex);
  return starts;
}

export const errorAt = (span: Span, message: string): Problem => ({ ...span, severity: "error", message });
