import { basename, dirname, resolve } from "node:path";
import type { RunHeader, StreamedRun } from "../core/run.js";
import { readRows } from "./read-rows.js";
import { readHeader } from "./run-headers.js";

/** The run that one of its three files belongs to, wherever they have been moved. */
export async function openRunAt(path: string): Promise<StreamedRun> {
  const base = baseOf(path);
  const resultsDir = dirname(dirname(base));
  return storedRun(resultsDir, await readHeader(resultsDir, `${basename(dirname(base))}/${basename(base)}`));
}

export function baseOf(path: string): string {
  return resolve(path).replace(/(\.run\.json|\.jsonl|\.html)$/, "");
}

export function storedRun(resultsDir: string, header: RunHeader): StreamedRun {
  return { header, rows: () => readRows(resultsDir, header) };
}
