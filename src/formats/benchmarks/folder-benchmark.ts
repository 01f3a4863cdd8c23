import { join } from "node:path";
import { parse } from "jsonc-parser";
import type { Files } from "../suite-file.js";
import type { Benchmark } from "./benchmark.js";

export const MANIFEST = "benchmark.json";

/** The files of a benchmark's `data` folder, in any format that a test file may have. */
export const DATA_FILES = "data/*.*";

/** A folder with `benchmark.json` and `data`. It is listed even if its manifest is broken, which a run then reports. */
export function folderBenchmark(id: string, folder: string, files: Files): Benchmark {
  let manifest: Record<string, unknown> = {};
  try {
    manifest = parse(files.read(join(folder, MANIFEST))) ?? {};
  } catch {}
  const [title = id, description = "", licence] = [manifest.name, manifest.description, manifest.license].map(
    (value) => (typeof value === "string" ? value : undefined),
  );
  return { id, title, description, licence, folder, data: [DATA_FILES], published: [] };
}
