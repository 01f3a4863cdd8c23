import { readFileSync, writeFileSync } from "node:fs";
import { resolve } from "node:path";
import { getBOMEncoding } from "@exodus/bytes/encoding-lite.js";
import writeFileAtomic from "write-file-atomic";
import { patiently } from "../../core/busy-files.js";
import { UsageError } from "../../core/errors.js";
import { hashCase } from "../../core/hash.js";
import { applyEdits, type CaseChange, editCases, type TextEdit } from "../../formats/edit/edit-cases.js";
import { readSuiteFile } from "../../formats/read-suite-file.js";
import type { FileCase, SuiteFile } from "../../formats/suite-file.js";
import { isBinaryFile, isTestFile } from "../../formats/test-file-names.js";
import { withText } from "../disk-files.js";
import { relativeName } from "../file-paths.js";
import type { Workspace } from "../workspace.js";

/** An edit that is yet to be made, by whoever can make it: an editor, so that it can be undone, or the disk. */
export interface FileEdit {
  path: string;
  /** The text that it was worked out for, with no byte-order mark. */
  before: string;
  edit: TextEdit;
  /** The file is to be made, and must not be there yet. */
  isNew?: boolean;
}

/** Makes the edit on disk, in the encoding that the file has and with its byte-order mark. */
export async function writeEdit({ path, before, edit, isNew }: FileEdit): Promise<void> {
  const edited = applyEdits(before, [edit]);
  if (isNew) return writeFileSync(path, edited, { flag: "wx" });
  const encoding = getBOMEncoding(readFileSync(path));
  const bytes = Buffer.from((encoding ? "\uFEFF" : "") + edited, encoding?.startsWith("utf-16") ? "utf16le" : "utf8");
  if (encoding === "utf-16be") bytes.swap16();
  await patiently(() => writeFileAtomic(path, bytes));
}

/** The edit that adds a case to a test file. Throws a `UsageError` for a case that would not run, or is there already. */
export async function addCase(workspace: Workspace, file: string, written: object) {
  const suite = await readToEdit(workspace, file);
  const { path } = suite;
  const had = casesOf(suite);
  if (had.length === 0 && !isTestFile(path, textToEdit(workspace, path)))
    throw new UsageError(`${file} is not a test file.`);
  const { after, ...edit } = await tryChange(workspace, suite, path, { append: [written] });
  const ids = new Set(had.map(({ id }) => id));
  const [added, ...others] = casesOf(after).filter(({ id }) => !ids.has(id));
  if (!added || others.length > 0)
    throw new UsageError(`${file} would not read this as one more case. Add it by hand.`);
  const isSame = (one: FileCase) => one.input === added.input && hashCase(one).case_hash === hashCase(added).case_hash;
  const twin = had.find(isSame);
  if (twin) throw new UsageError(`${file} has this case already, as "${twin.id}".`);
  return { ...edit, added };
}

/** Whole, since the cases of a file that is read in parts do not know their places in it. */
export function readToEdit({ root, files }: Workspace, file: string): Promise<SuiteFile> {
  return readSuiteFile(resolve(root, file), { ...files, readLarge: undefined });
}

export const textToEdit = ({ files }: Workspace, path: string) => (isBinaryFile(path) ? "" : files.read(path));

export const casesOf = ({ variants }: SuiteFile, label?: string) =>
  (variants.find((variant) => variant.label === label) ?? variants[0])?.cases ?? [];

/**
 * The edit to one of a suite's files, and the suite as it would then be. It is refused if it brings a new error; with
 * `marksInvalid`, an error in a case only makes that case `invalid`.
 */
export async function tryChange(
  workspace: Workspace,
  suite: SuiteFile,
  path: string,
  change: CaseChange,
  marksInvalid = false,
) {
  const before = textToEdit(workspace, path);
  const edit = await editCases(path, before, change);
  const files = withText(workspace.files, path, applyEdits(before, [edit]));
  const after = await readToEdit({ ...workspace, files }, suite.path);
  const errorsOf = ({ problems }: SuiteFile) =>
    problems.flatMap(({ severity, caseId, message }) => (severity === "error" ? { caseId, message } : []));
  const known = new Set(errorsOf(suite).map((error) => JSON.stringify(error)));
  const brought = errorsOf(after).filter(
    (error) => !known.has(JSON.stringify(error)) && !(marksInvalid && error.caseId),
  );
  if (brought.length > 0) {
    const messages = [...new Set(brought.map(({ message }) => message))].slice(0, 3);
    throw new UsageError(`${relativeName(workspace, path)} was not changed. ${messages.join(" ")}`);
  }
  return { path, before, edit, after };
}
