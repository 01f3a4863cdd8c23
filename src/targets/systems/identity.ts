import { isAbsolute, resolve, sep } from "node:path";
import { UsageError } from "../../core/errors.js";
import { hashOf } from "../../core/hash.js";
import { hashFile, statOf } from "../scripts/file-state.js";
import { fromRoot } from "../scripts/own-files.js";
import { withImportedFiles } from "./imported-files.js";

/** Changes with the system's definition and files, and not with where the workspace is checked out. */
export async function identify(definition: unknown, entries: string[], dependsOn: string[], root: string) {
  const dependencies = await Promise.all(dependsOn.map((pattern) => filesMatching(pattern, root)));
  const code = await withImportedFiles(entries, root);
  const names = new Set([...code, ...dependencies.flat()].map((path) => fromRoot(root, path)));
  const contents: string[][] = [];
  for (const name of [...names].sort()) contents.push([name, await hashFile(resolve(root, name))]);
  // An inline script or an argument may hold an absolute path, under any number of escapes.
  const rootPattern = new RegExp(
    root.replace(/\W/g, (char) => (char === sep ? "[\\\\/]+" : `\\${char}`)),
    "g",
  );
  const identity = `system ${hashOf([JSON.stringify(definition).replace(rootPattern, "."), contents], 32)}`;
  return { identity, files: [...names].map((name) => resolve(root, name)) };
}

export { fromRoot };

async function filesMatching(pattern: string, root: string): Promise<string[]> {
  const stats = statOf(pattern);
  if (stats && !stats.isDirectory()) return [pattern];
  const { glob } = await import("tinyglobby");
  const name = isAbsolute(pattern) ? fromRoot(root, pattern) : pattern;
  const [wanted, cwd] = stats ? ["**", pattern] : [name, root];
  const ignore = ["node_modules", "__pycache__", ".git"].map((folder) => `**/${folder}/**`);
  const found = await glob(wanted, { cwd, ignore, absolute: true, dot: true });
  // Otherwise a misspelt name would let old replies stand in for a system that has changed.
  if (found.length === 0) throw new UsageError(`depends_on names "${name}", and no file matches that.`);
  return found;
}
