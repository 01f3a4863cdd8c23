import { sep } from "node:path";

/** A path as a map's key: Windows and macOS open one file under any letter case. */
export function pathKey(path: string): string {
  return process.platform === "linux" ? path : path.toLowerCase();
}

/** True for the folder itself too. */
export function isWithin(folder: string, path: string): boolean {
  return pathKey(path + sep).startsWith(pathKey(folder.endsWith(sep) ? folder : folder + sep));
}
