import { basename, join } from "node:path";
import { readSuiteFile } from "../../../src/formats/read-suite-file.js";
import type { FileCase, SuiteFile } from "../../../src/formats/suite-file.js";
import { diskFiles } from "../../../src/workspace/disk-files.js";
import { type FolderContent, tempFolder } from "../../support/temp-folder.js";

export interface Read extends SuiteFile {
  root: string;
  /** Those of the first variant. */
  cases: FileCase[];
  /** Each problem as `file:line:column message`. */
  said: string[];
}

/** Writes the files to a new folder, and reads the first as a test file. */
export async function read(files: FolderContent): Promise<Read> {
  const root = tempFolder(files);
  const suite = await readSuiteFile(join(root, Object.keys(files)[0] as string), diskFiles());
  const said = suite.problems.map(
    ({ file, line, column, message }) => `${basename(file)}:${line}:${column} ${message}`,
  );
  return { ...suite, root, cases: suite.variants[0]?.cases ?? [], said };
}

/** Reads text that is on no disk. */
export const readText = (name: string, text: string) =>
  readSuiteFile(join("/suite", name), { read: () => text, exists: () => false, glob: () => [] });

export const checksOf = (testCase?: FileCase) =>
  Object.fromEntries(testCase?.checks?.map(({ name, definition }) => [name, definition]) ?? []);
