import { existsSync, readFileSync, statSync } from "node:fs";
import { patientlySync } from "../core/busy-files.js";
import { ProblemsError, problemAt } from "../core/problem.js";
import type { Files } from "../formats/suite-file.js";
import { decodeText, utf8Bytes } from "../formats/syntax/decode-text.js";
import { matchFiles } from "../targets/match-files.js";
import { attachmentAt } from "./attachment-files.js";
import { pathKey } from "./file-paths.js";

export const MAX_FILE_MB = 128;

export interface FileSizes {
  /** Above this, a file of rows is read in parts. As text and data, a file takes over three times its size in memory. */
  largeKb: number;
  /** Above this, a file is refused. */
  mostMb: number;
}

export function diskFiles(
  openText: (path: string) => string | undefined = () => undefined,
  { largeKb, mostMb }: FileSizes = { largeKb: 4096, mostMb: MAX_FILE_MB },
): Files {
  return {
    read: (path) => openText(path) ?? decodeText(readBytes(path, mostMb), path),
    readLarge(path) {
      const isLarge = openText(path) === undefined && checkedSize(path, mostMb) > largeKb * 1024;
      return isLarge ? utf8Bytes(readBytes(path, mostMb), path) : undefined;
    },
    readBytes: (path) => readBytes(path, mostMb),
    attachment: attachmentAt,
    exists: (path) => openText(path) !== undefined || existsSync(path),
    // Excel keeps a "~$" file beside each workbook that is open.
    glob: (pattern, cwd) => matchFiles(pattern, cwd, { ignore: ["**/node_modules/**", "**/~$*"] }),
  };
}

/** The files as they would be if the one at `path` held this text. */
export function withText(files: Files, path: string, text: string): Files {
  const isIt = (other: string) => pathKey(other) === pathKey(path);
  return {
    ...files,
    read: (other) => (isIt(other) ? text : files.read(other)),
    readLarge: (other) => (isIt(other) ? undefined : files.readLarge?.(other)),
  };
}

/** The files as they were when each was first read, for work that reads them many times while the user may be editing. */
export function unchanging(files: Files): Files {
  const once = <Args extends string[], Value>(read: (...args: Args) => Value) => {
    const known = new Map<string, Value>();
    return (...args: Args) => {
      const key = args.join("\n");
      if (!known.has(key)) known.set(key, read(...args));
      return known.get(key) as Value;
    };
  };
  const { read, readLarge, readBytes, glob } = files;
  const large = { readLarge: readLarge && once(readLarge), readBytes: readBytes && once(readBytes) };
  return { ...files, ...large, read: once(read), glob: once(glob) };
}

function readBytes(path: string, mostMb: number): Buffer {
  checkedSize(path, mostMb);
  return patientlySync(() => readFileSync(path));
}

function checkedSize(path: string, mostMb: number): number {
  const refuse = (message: string) => new ProblemsError([problemAt(path, message)]);
  const stats = statSync(path, { throwIfNoEntry: false });
  if (!stats) throw refuse("There is no such file.");
  if (stats.isDirectory()) throw refuse("This is a folder, not a file.");
  if (stats.size > mostMb * 2 ** 20) throw refuse(`The file is over the limit of ${mostMb} MB. Split it.`);
  return stats.size;
}

/** Remembers what was worked out from a file until the file changes, so that the editor's views refresh quickly. */
export function fileCache<Value>() {
  const cache = new Map<string, { version: string; value: Promise<Value> }>();
  /** `use` is whatever else the value depends on. */
  return (path: string, use: string, compute: () => Promise<Value>): Promise<Value> => {
    const [key, version] = [`${path}\n${use}`, versionOf(path)];
    const known = cache.get(key);
    if (known?.version === version) return known.value;
    const value = compute();
    cache.set(key, { version, value });
    value.catch(() => cache.delete(key));
    return value;
  };
}

/** Changes when the file does. */
export function versionOf(path: string): string {
  const stats = statSync(path, { throwIfNoEntry: false });
  return `${stats?.size} ${stats?.mtimeMs}`;
}
