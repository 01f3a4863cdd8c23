import { createHash } from "node:crypto";
import { createReadStream, statSync } from "node:fs";
import { isAbsolute, relative, resolve, sep } from "node:path";
import { UsageError } from "../../core/errors.js";
import { hashOf } from "../../core/hash.js";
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

export function fromRoot(root: string, path: string): string {
  return relative(root, path).split(sep).join("/") || ".";
}

function kindOf(path: string): "file" | "folder" | undefined {
  try {
    return statSync(path).isDirectory() ? "folder" : "file";
  } catch {
    return undefined;
  }
}

async function filesMatching(pattern: string, root: string): Promise<string[]> {
  const kind = kindOf(pattern);
  if (kind === "file") return [pattern];
  const { glob } = await import("tinyglobby");
  const name = isAbsolute(pattern) ? fromRoot(root, pattern) : pattern;
  const [wanted, cwd] = kind === "folder" ? ["**", pattern] : [name, root];
  const ignore = ["node_modules", "__pycache__", ".git"].map((folder) => `**/${folder}/**`);
  const found = await glob(wanted, { cwd, ignore, absolute: true, dot: true });
  // Otherwise a misspelt name would let old replies stand in for a system that has changed.
  if (found.length === 0) throw new UsageError(`depends_on names "${name}", and no file matches that.`);
  return found;
}

async function hashFile(path: string): Promise<string> {
  const hash = createHash("sha256");
  // Git may check the same file out with either line ending.
  let held = "";
  for await (const chunk of createReadStream(path, "latin1")) {
    const text = `${held}${chunk}`.replaceAll("\r\n", "\n");
    held = text.endsWith("\r") ? "\r" : "";
    hash.update(held ? text.slice(0, -1) : text, "latin1");
  }
  return hash.update(held).digest("hex");
}
