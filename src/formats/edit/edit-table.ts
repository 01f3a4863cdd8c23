import { basename } from "node:path";
import { parse } from "csv-parse/sync";
import { stringify } from "csv-stringify/sync";
import { UsageError } from "../../core/errors.js";
import { asText, fieldsOf } from "../../core/loose-json.js";
import { isSameName, roleOfName } from "../columns/column-names.js";
import type { Path } from "../syntax/document.js";
import type { Source, Step, TextEdit } from "./edit-cases.js";

/** Fills or empties one cell. A criterion is a column of its own, which is added if the table lacks it. */
export function setCell(source: Source, [row]: Path, keys: Path, value: unknown): Step {
  const table = openTable(source);
  const index = Number(row);
  const name = table.columnFor(String(keys.at(-1)), value !== undefined);
  if (!table.names.includes(name)) return { edits: [], path: [], value: table.rows };
  const cell = cellOf(value);
  const whole = source.offsetsOf([index]);
  const width = table.cellsAt([index]).length;
  const column = table.names.indexOf(name);
  const own =
    column < width
      ? [{ ...source.offsetsOf([index, name]), text: table.write([cell]) }]
      : [{ start: whole.end, end: whole.end, text: table.write([...new Array(column - width + 1).fill(""), cell]) }];
  const { edits, rows } = table.widened(column < width ? undefined : index);
  return { edits: [...edits, ...own], path: [], value: rows.with(index, { ...rows[index], [name]: cell }) };
}

export function appendRows(source: Source, cases: Record<string, unknown>[]): Step {
  const table = openTable(source);
  const records = cases.map(({ criteria, vars, ...own }) => {
    const fields = Object.entries({ ...own, ...fieldsOf(vars), ...fieldsOf(criteria) });
    const cellFor = (key: string, value: unknown) => cellOf(key === "tags" ? [value].flat().join(", ") : value);
    return new Map(fields.map(([key, value]) => [table.columnFor(key, true), cellFor(key, value)]));
  });
  const { edits, rows } = table.widened();
  const added = records.map((record) => table.names.map((name) => record.get(name) ?? ""));
  const { end } = source.offsetsOf(rows.length > 0 ? [rows.length - 1] : []);
  const text = added.map((cells) => source.eol + table.write(cells)).join("");
  const value = [...rows, ...added.map((cells) => recordOf(table.names, cells))];
  return { edits: [...edits, { start: end, end, text }], path: [], value };
}

function openTable({ document, text, eol, offsetsOf }: Source) {
  const delimiter = document.table?.delimiter ?? ",";
  const rows = document.data as Record<string, string>[];
  const cellsAt = (path: Path): string[] => {
    const { start, end } = offsetsOf(path);
    const options = { delimiter, relax_quotes: true, ltrim: true, record_delimiter: "\0" };
    return parse(text.slice(start, end), options)[0] ?? [];
  };
  const names = cellsAt([]).map((name) => name.trim());
  const known = names.length;
  if (known === 0 || Object.keys(rows[0] ?? {}).some((name) => !names.includes(name)))
    throw new UsageError(`${basename(document.file)} has no header, so its cases cannot be edited here. Add one.`);
  const write = (cells: string[]) =>
    stringify([cells], { delimiter, eof: false, quoted_match: /^\s|\s$|[\r\n]/ }).replaceAll("\n", eol);
  return {
    rows,
    names,
    cellsAt,
    write,
    /** The column that has this name or this role. */
    columnFor(key: string, mayAdd: boolean): string {
      const own = names.find((name) => isSameName(name, key));
      const name = own ?? names.find((each) => roleOfName(each) === key) ?? key;
      if (mayAdd && !names.includes(name)) names.push(name);
      return name;
    },
    /** Gives the header the columns that were added, and every row but one an empty cell for each. */
    widened(except?: number) {
      const added = names.slice(known);
      const after = (path: Path, more: string): TextEdit => {
        const { end } = offsetsOf(path);
        return { start: end, end, text: more };
      };
      if (added.length === 0) return { edits: [], rows };
      const empty = rows.flatMap((_, at) => (at === except ? [] : after([at], delimiter.repeat(added.length))));
      return {
        edits: [after([], write(["", ...added])), ...empty],
        rows: rows.map((row) => ({ ...row, ...recordOf(added, []) })),
      };
    },
  };
}

const recordOf = (names: string[], cells: string[]) =>
  Object.fromEntries(names.flatMap((name, at) => (name ? [[name, cells[at] ?? ""]] : [])));

function cellOf(value: unknown): string {
  const cell = asText(value ?? "").replace(/\r\n?/g, "\n");
  // An apostrophe before it, as in a report, would become a part of the case.
  if (/^\s*(?:[=@]|[-+].*[(|!])/.test(cell) && !/^- /.test(cell)) {
    throw new UsageError(
      "A spreadsheet would run this text as a formula, so it is not written into a table. Keep the case in YAML or JSON.",
    );
  }
  return cell;
}
