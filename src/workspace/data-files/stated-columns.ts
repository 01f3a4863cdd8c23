import { applyEdits, modify, parse as parseJson } from "jsonc-parser";
import { Document, isMap, isNode, isScalar, parseDocument, visit } from "yaml";
import { isRecord } from "../../core/loose-json.js";

/** A test file's `columns`: the columns of each role, or null for a role that none is to have. */
export type StatedColumns = Record<string, string[] | null>;

/** The text of a test file with these `columns`, and every other character as it was. */
export function withColumns(file: string, text: string, columns: StatedColumns): string {
  const written = asWritten(columns);
  const lineEnd = text.includes("\r\n") ? "\r\n" : "\n";
  if (!isYaml(file)) {
    const indent = /^[ \t]+(?=")/m.exec(text)?.[0] ?? "  ";
    const formattingOptions = { insertSpaces: indent[0] === " ", tabSize: indent.length, eol: lineEnd };
    const getInsertionIndex = (keys: string[]) => keys.indexOf("test_cases");
    return applyEdits(text, modify(text, ["columns"], written, { formattingOptions, getInsertionIndex }));
  }
  const { contents } = parseDocument(text);
  if (!isMap(contents)) return text;
  const pairOf = (name: string) => contents.items.find(({ key }) => isScalar(key) && key.value === name);
  const old = pairOf("columns");
  const { key } = old ?? pairOf("test_cases") ?? {};
  const [start = 0] = (isNode(key) && key.range) || [];
  const end = isNode(old?.value) ? text.slice(0, old.value.range?.[1]).trimEnd().length : start;
  const newLine = lineEnd + " ".repeat(start - text.lastIndexOf("\n", start) - 1);
  const pair = contents.flow
    ? `"columns": ${JSON.stringify(written)}`
    : columnsAsYaml(columns).trimEnd().replaceAll("\n", newLine);
  return text.slice(0, start) + pair + (old ? "" : contents.flow ? ", " : newLine) + text.slice(end);
}

/** The roles that a test file takes away. Nothing, for a file that has no `test_cases`, and so is only data. */
export function emptyRolesIn(file: string, text: string): string[] | undefined {
  if (!text.includes("test_cases")) return undefined;
  const document = isYaml(file) ? parseDocument(text) : undefined;
  const data: unknown = document ? document.errors.length === 0 && document.toJS() : parseJson(text);
  if (!isRecord(data) || !("test_cases" in data)) return undefined;
  const columns = isRecord(data.columns) ? data.columns : {};
  return Object.keys(columns).filter((role) => columns[role] === null);
}

export const columnsAsYaml = (columns: StatedColumns) => yamlOf({ columns: asWritten(columns) });

/** With one key on each line. */
export function yamlOf(data: object): string {
  const document = new Document(data);
  visit(document, { Seq: (_, list) => void Object.assign(list, { flow: true }) });
  return document.toString({ lineWidth: 0, blockQuote: false, flowCollectionPadding: false });
}

const asWritten = (columns: StatedColumns) =>
  Object.fromEntries(Object.entries(columns).map(([role, names]) => [role, names?.length === 1 ? names[0] : names]));

const isYaml = (file: string) => /\.ya?ml$/i.test(file);
