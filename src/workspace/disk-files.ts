import { existsSync, readFileSync, statSync } from "node:fs";
import { resolve } from "node:path";
import { globSync } from "tinyglobby";
import { ProblemsError, problemAt } from "../core/problem.js";
import { decodeText, utf8Bytes } from "../formats/decode-text.js";
import type { Files } from "../formats/suite-file.js";

export const MAX_FILE_MB = 128;

export function diskFiles(openText: (path: string) => string | undefined = () => undefined): Files {
  return {
    read: (path) => openText(path) ?? readText(path),
    readLarge: (path) => (openText(path) === undefined ? readLarge(path) : undefined),
    exists: (path) => openText(path) !== undefined || existsSync(path),
    glob: (pattern, cwd) =>
      globSync(pattern, { cwd, ignore: ["**/node_modules/**"] })
        .map((match) => resolve(cwd, match))
        .sort(),
  };
}

/** As text and data, a file takes over three times its size in memory. */
const LARGE_MB = 4;

function readLarge(path: string): Buffer | undefined {
  if (checkedSize(path) <= LARGE_MB * 2 ** 20) return undefined;
  return utf8Bytes(readFileSync(path), path);
}

function readText(path: string): string {
  checkedSize(path);
  return decodeText(readFileSync(path), path);
}

function checkedSize(path: string): number {
  const refuse = (message: string) => new ProblemsError([problemAt(path, message)]);
  const stats = statSync(path, { throwIfNoEntry: false });
  if (!stats) throw refuse("There is no such file.");
  if (stats.isDirectory()) throw refuse("This is a folder, not a file.");
  if (stats.size > MAX_FILE_MB * 2 ** 20) throw refuse(`The file is over the limit of ${MAX_FILE_MB} MB. Split it.`);
  return stats.size;
}
