import { readFileSync, statSync } from "node:fs";
import { dirname, extname, resolve, sep } from "node:path";
import { isBinaryFile, TEST_FILE_ENDINGS } from "../formats/test-file-names.js";
import { pathKey, relativeName } from "../targets/disk-paths.js";

export { pathKey, relativeName };

/** True for the folder itself too. */
export function isWithin(folder: string, path: string): boolean {
  return pathKey(path + sep).startsWith(pathKey(folder.endsWith(sep) ? folder : folder + sep));
}

export const isCodeFile = (path: string) => /\.([cm]?[jt]sx?|py|rb|go|sh|php)$/i.test(path);

/** It is in a syntax that cases can be written in. */
export const isDataFile = (path: string) => TEST_FILE_ENDINGS.includes(extname(path).slice(1).toLowerCase());

/** About how many bytes of text these files come to. */
export function weightOf(paths: string[]): number {
  return paths.reduce((sum, path) => sum + sizeOf(path) * (isBinaryFile(path) ? PACKING : 1), 0);
}

/** The files that a small test file names, by a glance at its text. */
export function linkedFiles(path: string): string[] {
  const size = /\.(jsonc?|ya?ml)$/i.test(path) ? sizeOf(path) : 0;
  const text = size > 0 && size < SMALL_BYTES ? orNothing(() => readFileSync(path, "utf8")) : undefined;
  const names = new Set([...(text ?? "").matchAll(LINK)].map(([, name = ""]) => name));
  // Only the header of an attachment is read, however large it is.
  return [...names]
    .filter((name) => !/\.(png|jpe?g|webp|gif|pdf)$/i.test(name))
    .map((name) => resolve(dirname(path), name.replace(/\\+/g, "/")));
}

const PACKING = 5;
const SMALL_BYTES = 16 * 1024;
const LINK = /file:\/\/([^\n"]+?\.\w+)(?=[\s"',\]}]|$)/g;

const sizeOf = (path: string) => orNothing(() => statSync(path).size) ?? 0;

/** Reading the test file says what is wrong with a path. */
function orNothing<Value>(look: () => Value): Value | undefined {
  try {
    return look();
  } catch {
    return undefined;
  }
}
