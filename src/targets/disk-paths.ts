import { realpathSync } from "node:fs";
import { relative, resolve, sep } from "node:path";

/** Windows and macOS open one file under any letter case. */
export const IGNORES_CASE = process.platform !== "linux";

/** A path as a map's key. */
export function pathKey(path: string): string {
  return IGNORES_CASE ? path.toLowerCase() : path;
}

/** A path as results name it on every system: from the root, with `/`, and in the letter case that it has on disk. */
export function relativeName({ root }: { root: string }, path: string): string {
  const whole = resolve(root, path);
  const written = relative(root, whole);
  const real = IGNORES_CASE ? relative(recentRealPath(root), recentRealPath(whole)) : written;
  // Where they differ by more, a link lies between, and it keeps its own name.
  return (pathKey(real) === pathKey(written) ? real : written).split(sep).join("/");
}

export function realPath(path: string): string {
  try {
    return realpathSync.native(path);
  } catch {
    return path;
  }
}

/** Every case of a file asks for that file's name, so an answer is kept until the event loop turns. */
function recentRealPath(path: string): string {
  if (recent.size === 0) setImmediate(() => recent.clear());
  const real = recent.get(path) ?? realPath(path);
  recent.set(path, real);
  return real;
}

const recent = new Map<string, string>();
