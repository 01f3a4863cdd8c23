import { existsSync } from "node:fs";
import { resolve } from "node:path";
import { type GlobOptions, globSync } from "tinyglobby";
import { IGNORES_CASE } from "./disk-paths.js";

/**
 * The absolute paths that a user's pattern matches, in the same order on every system. Either slash parts folders. An
 * ending matches in any letter case, and so does the rest where the system's own names do.
 */
export function matchFiles(pattern: string, cwd: string, options: Pick<GlobOptions, "ignore" | "dot">): string[] {
  const parts = pattern.split(/(?<=[/\\])/).map((part) => part.replace("\\", "/"));
  // The folders at its start are a path, which may be on another drive or have brackets in its names.
  let start = "";
  while (parts.length > 1 && (!/[*?{[(]/.test(parts[0] ?? "") || existsSync(resolve(cwd, start + parts[0])))) {
    start += parts.shift();
  }
  const folder = resolve(cwd, start);
  const rest = parts.join("").replace(IGNORES_CASE ? /.+/ : /\.(\w+|\{[\w,]+\})$/, inAnyCase);
  return globSync(rest, { ...options, cwd: folder })
    .sort()
    .map((match) => resolve(folder, match));
}

/** The library's own option for this would walk every folder, whatever the pattern. Sets and ranges stay as they are. */
function inAnyCase(pattern: string): string {
  return pattern.replace(/\[[^\]]*\]+|\{\w\.\.\w\}|\p{L}/gu, (found) => {
    const both = found.toLowerCase() + found.toUpperCase();
    return both.length === 2 ? `[${both}]` : found;
  });
}
