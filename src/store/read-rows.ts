import { createReadStream, openSync } from "node:fs";
import { patientlySync } from "../core/busy-files.js";
import { UsageError } from "../core/errors.js";
import { type Result, resultKey } from "../core/result.js";
import type { RunHeader, StreamedRun } from "../core/run.js";
import { Tally } from "../core/summary.js";
import { pathsOf } from "./names.js";

/** Its rows come in the order that they finished, one per case and repeat. They are streamed, never held. */
export function storedRun(resultsDir: string, header: RunHeader): StreamedRun {
  return { header, rows: () => readRows(resultsDir, header) };
}

async function* readRows(resultsDir: string, header: RunHeader): AsyncGenerator<Result> {
  const path = pathsOf(resultsDir, header.id).rows;
  // A run that ended in good order has been tidied, and its header says how many rows it has.
  const tidied = (header.state === "complete" || header.state === "stopped") && header.scope.kind !== "cases";
  let count = 0;
  for await (const { row } of tidied ? allRows(path) : latestRows(path)) {
    count++;
    yield row;
  }
  if (tidied && count !== header.summary.total) {
    throw new UsageError(`${path} is damaged: it has ${count} readable rows, and its run had ${header.summary.total}.`);
  }
}

/** The run's header with its summary counted afresh from its rows. */
export async function recounted({ header, rows }: StreamedRun): Promise<RunHeader> {
  const tally = new Tally(header.repeat);
  for await (const row of rows()) tally.add(row);
  return { ...header, summary: tally.snapshot() };
}

export interface StoredRow {
  row: Result;
  bytes: Buffer;
  /** Of its first byte in the file, by which the row can be found again without being held. */
  offset: number;
}

/** The rows of a file that no later row replaces. */
export async function* latestRows(path: string): AsyncGenerator<StoredRow> {
  const latest = new Map<string, number>();
  for await (const { row, offset } of allRows(path)) latest.set(resultKey(row), offset);
  for await (const stored of allRows(path)) {
    if (latest.get(resultKey(stored.row)) === stored.offset) yield stored;
  }
}

export async function readLatestRows(path: string): Promise<Result[]> {
  const rows: Result[] = [];
  for await (const { row } of latestRows(path)) rows.push(row);
  return rows;
}

export function allRows(path: string): AsyncGenerator<StoredRow> {
  return linesIn(path, (bytes, offset) => {
    const row = parseRow(bytes);
    return row && { row, bytes, offset };
  });
}

/** What `read` makes of each line, and of the place of its first byte. */
export async function* linesIn<Line>(
  path: string,
  read: (bytes: Buffer, offset: number) => Line | undefined,
): AsyncGenerator<Line> {
  let rest: Buffer = Buffer.alloc(0);
  let offset = 0;
  const fd = patientlySync(() => openSync(path, "r"));
  for await (const chunk of createReadStream(path, { fd, highWaterMark: 256 * 1024 })) {
    rest = rest.length > 0 ? Buffer.concat([rest, chunk]) : (chunk as Buffer);
    for (let end = rest.indexOf(NEWLINE); end !== -1; end = rest.indexOf(NEWLINE)) {
      const line = read(rest.subarray(0, end), offset);
      if (line) yield line;
      rest = rest.subarray(end + 1);
      offset += end + 1;
    }
  }
  const line = read(rest, offset);
  if (line) yield line;
}

/** Nothing, for a line that a crash or a full disk tore: its case was never finished. */
export function parseRow(bytes: Buffer): Result | undefined {
  try {
    const row = bytes.length > 0 && JSON.parse(bytes.toString());
    return typeof row?.question_id === "string" ? row : undefined;
  } catch {
    return undefined;
  }
}

export const NEWLINE = 0x0a;
