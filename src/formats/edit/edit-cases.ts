import { basename } from "node:path";
import { isDeepStrictEqual } from "node:util";
import { UsageError } from "../../core/errors.js";
import { fieldsOf, isContainer, isRecord } from "../../core/loose-json.js";
import { ProblemsError, type Span } from "../../core/problem.js";
import { findCases } from "../columns/find-cases.js";
import { Reading } from "../reading.js";
import { type Document, entryOf, isError, lineStarts, type Offsets, type Path, valueAt } from "../syntax/document.js";
import { hasPromptfooKeys, isBinaryFile } from "../test-file-names.js";
import { appendRows, setCell } from "./edit-table.js";
import { appendItems, setKey } from "./edit-tree.js";

/**
 * The edit that makes a change to a file of cases in YAML, JSON, JSON Lines or CSV. All else stays as it is written:
 * comments, layout, line endings and the byte-order mark. The outcome is read back, and a `UsageError` is thrown
 * unless it says exactly what was meant.
 */
export async function editCases(file: string, text: string, change: CaseChange): Promise<TextEdit> {
  if (isBinaryFile(file)) throw new UsageError(`${basename(file)} is not text, so its cases cannot be edited here.`);
  let source = await readSource(file, text);
  const errors = source.document.problems.filter(isError);
  if (errors.length > 0) throw new ProblemsError(errors);
  const take = async ({ edits, path, value }: Step) => {
    const meant = withValue(source.document.data, path, value);
    const next = await readSource(file, applyEdits(source.text, edits));
    if (next.document.problems.some(isError) || !isDeepStrictEqual(plain(next.document.data), plain(meant))) {
      const why = "it would alter something else in the file, as through a YAML anchor";
      throw new UsageError(`This change cannot be written into ${basename(file)}: ${why}. Make it by hand.`);
    }
    source = next;
  };
  const isTable = source.document.table !== undefined;
  if ("append" in change) {
    const cases = plain(change.append) as Record<string, unknown>[];
    if (cases.length > 0)
      await take(isTable ? appendRows(source, cases) : appendItems(source, listOfCases(source.document), cases));
  } else {
    for (const [keys, value] of change.set)
      await take(isTable ? setCell(source, change.at, keys, value) : setKey(source, [...change.at, ...keys], value));
  }
  return differenceOf(text, source.text);
}

export type CaseChange =
  /** New cases, after the last one. */
  | { append: object[] }
  /** Keys of the case at this path, in turn. An undefined value takes its key away. */
  | { at: Path; set: [keys: Path, value: unknown][] };

/** Offsets count UTF-16 units of the text that was given. */
export interface TextEdit extends Offsets {
  text: string;
}

/** Of edits that do not overlap. */
export function applyEdits(text: string, edits: TextEdit[]): string {
  let [made, from] = ["", 0];
  for (const edit of edits.toSorted((a, b) => a.start - b.start)) {
    made += text.slice(from, edit.start) + edit.text;
    from = edit.end;
  }
  return made + text.slice(from);
}

/** A file's text beside what it says. */
export interface Source {
  text: string;
  document: Document;
  /** The line ending that the file uses. */
  eol: string;
  offsetsOf(path: Path, part?: "key"): Offsets;
}

/** Edits, and what they are meant to leave at a path. */
export interface Step {
  edits: TextEdit[];
  path: Path;
  value: unknown;
}

async function readSource(file: string, text: string): Promise<Source> {
  const document = await new Reading({ read: () => text, exists: () => true, glob: () => [] }).document(file);
  const starts = lineStarts(text);
  if (text.startsWith("\uFEFF")) starts[0] = 1;
  const offsets = ({ line, column, endLine, endColumn }: Span) => ({
    start: (starts[line - 1] ?? text.length) + column - 1,
    end: (starts[endLine - 1] ?? text.length) + endColumn - 1,
  });
  const eol = /\r\n?|\n/.exec(text)?.[0] ?? "\n";
  return { text, document, eol, offsetsOf: (path, part) => offsets(document.locate(path, part)) };
}

function listOfCases(document: Document): Path {
  const { data, file } = document;
  if (!isRecord(data)) return [];
  if ("test_cases" in data) return ["test_cases"];
  if (hasPromptfooKeys(data))
    throw new UsageError(`${basename(file)} is a promptfoo config, whose tests have another form. Add them by hand.`);
  const path = findCases(entryOf(document)).at(-1)?.place.path ?? [];
  return typeof path.at(-1) === "number" ? path.slice(0, -1) : ["test_cases"];
}

function withValue(data: unknown, [step, ...rest]: Path, value: unknown): unknown {
  if (step === undefined) return value;
  const inner = withValue(valueAt(data, [step]), rest, value);
  if (Array.isArray(data)) return data.with(Number(step), inner);
  return inner === undefined && !isContainer(data) ? data : { ...fieldsOf(data), [step]: inner };
}

const plain = (data: unknown): unknown => JSON.parse(JSON.stringify(data ?? null));

/** Whole lines, so that no end falls inside a line ending or a character. */
function differenceOf(before: string, after: string): TextEdit {
  const most = Math.min(before.length, after.length);
  let [start, kept] = [0, 0];
  while (start < most && before[start] === after[start]) start++;
  while (start > 0 && before[start - 1] !== "\n") start--;
  while (kept < most - start && before.at(-kept - 1) === after.at(-kept - 1)) kept++;
  while (kept > 0 && before.length - kept > start && before.at(-kept - 1) !== "\n") kept--;
  return { start, end: before.length - kept, text: after.slice(start, after.length - kept) };
}
