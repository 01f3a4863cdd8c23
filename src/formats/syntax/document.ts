import { dirname } from "node:path";
import { messageOf } from "../../core/errors.js";
import { fieldsOf, isContainer } from "../../core/loose-json.js";
import type { Problem, Span } from "../../core/problem.js";
import { formatCount } from "../../core/wording.js";
import type { FileProblem, Fix } from "../suite-file.js";

/** A file as plain data, whatever its syntax, and the way back from a value to where it is written. */
export interface Document {
  file: string;
  /** Undefined when the text could not be read at all. */
  data: unknown;
  problems: FileProblem[];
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

export const valueAt = (row: unknown, path: Path): unknown =>
  path.reduce((value, step) => (isContainer(value) && Object.hasOwn(value, step) ? value[step] : undefined), row);

/** A JSON pointer into the data, as a path. */
export function pathOf(pointer: string, data: unknown): Path {
  const path: (string | number)[] = [];
  for (const step of pointer.split("/").slice(1)) {
    const isIndex = Array.isArray(valueAt(data, path)) && /^\d+$/.test(step);
    path.push(isIndex ? Number(step) : step.replaceAll("~1", "/").replaceAll("~0", "~"));
  }
  return path;
}

/** One value of a document. */
export interface Place {
  document: Document;
  path: Path;
}

export function inside({ document, path }: Place, ...keys: Path): Place {
  // A suite holds several of these for every case. A spread would leave spare room in each, and `concat` is slow.
  const longer = new Array<Path[number]>(path.length + keys.length);
  for (let at = 0; at < longer.length; at++)
    longer[at] = (at < path.length ? path[at] : keys[at - path.length]) as Path[number];
  return { document, path: longer };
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
  return { file, data: undefined, problems, locate: () => spanOfRow(file) };
}

export type Offsets = { start: number; end: number };
export type SpanAt = (start: number, end: number) => Span;

/** Turns offsets into lines and columns. The lines are counted on first use, which most runs never reach. */
export function spansIn(file: string, text: string, linesBefore = 0): SpanAt {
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

/** A value with its place, such as one case as it is written. */
export interface Entry {
  data: unknown;
  place: Place;
}

export const entryOf = (document: Document): Entry => ({ data: document.data, place: { document, path: [] } });

/** The items of a list. A single value serves as a list of one. */
export function itemsOf({ data, place }: Entry): Entry[] {
  if (Array.isArray(data)) return data.map((item, at) => ({ data: item, place: inside(place, at) }));
  return data === undefined || data === null ? [] : [{ data, place }];
}

export function take<Item>(items: Iterable<Item>, count: number): Item[] {
  const taken: Item[] = [];
  for (const item of items) if (taken.push(item) === count) break;
  return taken;
}

export function child({ data, place }: Entry, key: string): Entry {
  return { data: fieldsOf(data)[key], place: inside(place, key) };
}

/** A problem before it has a line and column, which cost a scan of the file. */
export interface Fault extends Place {
  part?: "key";
  message: string;
  severity?: Problem["severity"];
  /** It is in what all cases share, such as a table's header or the defaults, and so is told once. */
  shared?: boolean;
  aboutColumns?: boolean;
  fixes?: Fix[];
}

export const isError = ({ severity }: Pick<Fault, "severity">) => severity !== "warning";

export const keyFault = (place: Place, message: string): Fault => ({ ...place, part: "key", message });

/** The result of a step that may throw; what it throws becomes a fault at this place. */
export function attempt<Result>(place: Place, faults: Fault[], step: () => Result): Result | undefined {
  try {
    return step();
  } catch (thrown) {
    faults.push({ ...place, message: messageOf(thrown) });
    return undefined;
  }
}

export const isFileLink = (value: unknown): value is `file://${string}` =>
  typeof value === "string" && value.startsWith("file://");

/** With `/`, so that a path that was written on Windows is found anywhere. */
export const withoutScheme = (name: string) => name.replaceAll("\\", "/").replace(/^file:\/\/(\/(?=[A-Za-z]:))?/, "");

export const directoryOf = ({ document }: Place) => dirname(document.file);

/** Each is far above real use, and low enough that a file past it is refused before it can exhaust memory. */
export const LIMITS = {
  /** Lists and objects inside one another. */
  depth: 100,
  /** Cases times prompts. */
  cases: 1_000_000,
  /** Rows times columns of one table. */
  cells: 20_000_000,
  /** Values that YAML aliases add to a file by repeating others. */
  repeatedValues: 2_000_000,
  /** The same for `$ref` in a promptfoo config. */
  referencedValues: 250_000,
  /** A workbook or a Parquet file, once it is unpacked. */
  unpackedMegabytes: 256,
  yamlMegabytes: 16,
  /** YAML that cannot be parsed case by case: the parser needs over a hundred times its size in memory. */
  wholeYamlMegabytes: 2,
  /** Past this many, the rest of a file's problems are counted and not placed. */
  problems: 1000,
};

export const TOO_DEEP = `Lists and objects are nested more than ${LIMITS.depth} deep, which is the limit.`;
export const TOO_MANY_CELLS = `This is over the limit of ${formatCount(LIMITS.cells)} cells.`;
export const TOO_LARGE_UNPACKED = `Unpacked, this file is over the limit of ${LIMITS.unpackedMegabytes} MB. Split it.`;
export const TOO_MANY = `This file has over ${formatCount(LIMITS.cases)} cases, counted once for each prompt, which is the limit. Split it.`;
