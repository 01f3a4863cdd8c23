import { join } from "node:path";
import { parse } from "jsonc-parser";
import type { Files } from "../suite-file.js";
import type { Benchmark } from "./benchmark.js";

export const MANIFEST = "benchmark.json";

/** A folder with `benchmark.json` and `data/*.jsonl`. The manifest only describes it, so a broken one stops nothing. */
export function folderBenchmark(id: string, folder: string, files: Files): Benchmark {
  let manifest: Record<string, unknown> = {};
  try {
    manifest = parse(files.read(join(folder, MANIFEST))) ?? {};
  } catch {}
  const [title = id, description = "", licence] = [manifest.name, manifest.description, manifest.license].map(
    (value) => (typeof value === "string" ? value : undefined),
  );
  return { id, title, description, licence, folder, data: ["data/*.jsonl"], published: [] };
}
