import { existsSync, readFileSync, statSync } from "node:fs";
import { resolve } from "node:path";
import { globSync } from "tinyglobby";
import { ProblemsError, problemAt } from "../core/problem.js";
import { decodeText } from "../formats/decode-text.js";
import type { Files } from "../formats/suite-file.js";

export const MAX_FILE_MB = 128;

export function diskFiles(openText: (path: string) => string | undefined = () => undefined): Files {
  return {
    read: (path) => openText(path) ?? readText(path),
    exists: (path) => openText(path) !== undefined || existsSync(path),
    glob: (pattern, cwd) =>
      globSync(pattern, { cwd, ignore: ["**/node_modules/**"] })
        .map((match) => resolve(cwd, match))
        .sort(),
  };
}

function readText(path: string): string {
  const refuse = (message: string) => new ProblemsError([problemAt(path, message)]);
  const stats = statSync(path, { throwIfNoEntry: false });
  if (!stats) throw refuse("There is no such file.");
  if (stats.isDirectory()) throw refuse("This is a folder, not a file.");
  if (stats.size > MAX_FILE_MB * 2 ** 20) throw refuse(`The file is over the limit of ${MAX_FILE_MB} MB. Split it.`);
  return decodeText(readFileSync(path), path);
}
