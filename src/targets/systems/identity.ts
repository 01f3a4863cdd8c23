import { readFile, stat } from "node:fs/promises";
import { dirname, join, resolve, sep } from "node:path";
import { UsageError } from "../../core/errors.js";
import { hashOf } from "../../core/hash.js";
import { IGNORES_CASE, pathKey, relativeName } from "../disk-paths.js";
import { fromRoot, hashFile, statOf } from "../scripts/file-state.js";

/** Changes with the system's definition and files, and not with where the workspace is checked out. */
export async function identify(definition: unknown, entries: string[], dependsOn: string[], root: string) {
  const dependencies = await Promise.all(dependsOn.map((pattern) => filesMatching(pattern, root)));
  const code = await withImportedFiles(entries, root);
  const names = new Set([...code, ...dependencies.flat()].map((path) => relativeName({ root }, path)));
  const contents: string[][] = [];
  for (const name of [...names].sort()) contents.push([name, await hashFile(resolve(root, name))]);
  // An inline script or an argument may hold an absolute path, under any number of escapes.
  const top = root.replace(/\W/g, (char) => (char === sep ? SLASHES : `\\${char}`));
  const paths = new RegExp(`${top}(${sep === "/" ? "" : `(?:${SLASHES}[^\\\\/"]+)*`})`, IGNORES_CASE ? "gi" : "g");
  const text = JSON.stringify(definition).replace(paths, (_, below: string) => `.${below.replace(/\\+/g, "/")}`);
  const identity = `system ${hashOf([text, contents], 32)}`;
  return { identity, files: [...names].map((name) => resolve(root, name)) };
}

const SLASHES = "[\\\\/]+";

async function filesMatching(pattern: string, root: string): Promise<string[]> {
  const stats = statOf(pattern);
  if (stats && !stats.isDirectory()) return [pattern];
  const { matchFiles } = await import("../match-files.js");
  const name = fromRoot(root, resolve(root, pattern));
  const ignore = ["node_modules", "__pycache__", ".git"].map((folder) => `**/${folder}/**`);
  const found = matchFiles(stats ? `${pattern}/**` : pattern, root, { ignore, dot: true });
  // Otherwise a misspelt name would let old replies stand in for a system that has changed.
  if (found.length === 0) throw new UsageError(`depends_on names "${name}", and no file matches that.`);
  return found;
}

/**
 * The entry files that exist, and the user's own modules that they import, directly or not. It runs no code, so it
 * finds only imports that are written out. Installed packages are left out.
 */
export async function withImportedFiles(entries: string[], root: string): Promise<string[]> {
  const found = new Set<string>();
  const visit = async (candidates: string[]): Promise<void> => {
    const path = await firstFile(candidates);
    if (path === undefined || found.has(path)) return;
    found.add(path);
    const importsIn = /\.py$/i.test(path) ? pythonImports : /\.[cm]?[jt]sx?$/i.test(path) ? scriptImports : undefined;
    if (!importsIn) return;
    for (const imported of importsIn(await readFile(path, "utf8"), dirname(path), root)) await visit(imported);
  };
  for (const entry of entries) await visit([entry]);
  return [...found];
}

/** For each import, the files that it could mean. `@/` and `~/` are the usual names for the top of a project. */
function scriptImports(source: string, folder: string, root: string): string[][] {
  return [...source.matchAll(/\b(?:from|import|require)\s*\(?\s*["']((?:\.\.?|[@~])\/[^"'\n]*)["']/g)].map(
    ([, name = ""]) => {
      const paths = name.startsWith(".")
        ? [resolve(folder, name)]
        : ["src", "."].map((top) => join(root, top, name.slice(2)));
      return paths.flatMap((path) => [
        path,
        path.replace(/\.([cm]?)js$/, ".$1ts"),
        path.replace(/\.jsx?$/, ".tsx"),
        ...ENDINGS.flatMap((ending) => [path + ending, join(path, `index${ending}`)]),
      ]);
    },
  );
}

const ENDINGS = [".ts", ".js", ".tsx", ".jsx", ".mts", ".mjs", ".cts", ".cjs", ".json"];

/** `from a.b import c` runs `a` and `a.b`, and `c` may be a module too. */
function pythonImports(source: string, folder: string, root: string): string[][] {
  const statements = source.matchAll(/^[ \t]*(?:from +(\.*)([\w.]*) +)?import +(\([^)]*\)|.*)/gm);
  return [...statements].flatMap(([, dots = "", parent = "", list = ""]) => {
    const bases = dots ? [resolve(folder, "../".repeat(dots.length - 1))] : foldersUpTo(root, folder);
    const names = list.replace(/#.*|\bas +\w+/g, "").match(/[\w.]+|\*/g) ?? [];
    const modules = names.flatMap((name) => {
      const parts = `${parent}.${name}`.split(".").filter(Boolean);
      return parts.map((_, at) => join(...parts.slice(0, at + 1)));
    });
    return [...new Set(modules)].map((module) =>
      bases.flatMap((base) => [join(base, `${module}.py`), join(base, module, "__init__.py")]),
    );
  });
}

function foldersUpTo(root: string, folder: string): string[] {
  const isBelow = pathKey(folder).startsWith(pathKey(root)) && folder.length > root.length;
  return isBelow ? [folder, ...foldersUpTo(root, dirname(folder))] : [folder];
}

async function firstFile(paths: string[]): Promise<string | undefined> {
  for (const path of paths) if ((await stat(path).catch(() => undefined))?.isFile()) return path;
  return undefined;
}
