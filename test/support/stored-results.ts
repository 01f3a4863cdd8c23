import { readFileSync } from "node:fs";
import { join } from "node:path";
import { globSync } from "tinyglobby";
import type { Result } from "../../src/core/result.js";
import type { RunHeader } from "../../src/core/run.js";

/** The files in a workspace's results folder, oldest run first, read without the product's own reader. */
export function resultFiles(root: string, pattern = "**/*"): string[] {
  const time = (path: string) => /\d{8}T\d+Z/.exec(path)?.[0] ?? "";
  const paths = globSync(pattern, { cwd: join(root, "results"), absolute: true, dot: true });
  return paths.sort((a, b) => time(a).localeCompare(time(b)));
}

export function rowsIn(path: string): Result[] {
  const lines = readFileSync(path, "utf8").split("\n").filter(Boolean);
  return lines.map((line) => JSON.parse(line)).sort((a, b) => a.index - b.index || a.repeat - b.repeat);
}

export function lastRows(root: string): Result[] {
  return rowsIn(resultFiles(root, "**/*.jsonl").at(-1) ?? "no run was stored");
}

export function lastHeader(root: string): RunHeader {
  return JSON.parse(readFileSync(resultFiles(root, "**/*.run.json").at(-1) ?? "no run was stored", "utf8"));
}
