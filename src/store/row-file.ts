import { appendFileSync, closeSync, createWriteStream, fstatSync, openSync, readSync } from "node:fs";
import { rename, rm } from "node:fs/promises";
import { pipeline } from "node:stream/promises";
import { patiently, patientlySync } from "../core/busy-files.js";
import { type Result, resultKey } from "../core/result.js";
import { type Summary, Tally } from "../core/summary.js";
import { latestRows, NEWLINE } from "./read-rows.js";

export type RowFile = ReturnType<typeof openRowFile>;

export function openRowFile(path: string, mode: "a+" | "ax+") {
  const file = patientlySync(() => openSync(path, mode));
  // After a torn line the next row starts a line of its own, or it would be lost with it.
  let torn = true;
  return {
    /** The row is with the operating system when this returns, so it survives the process. */
    append(row: Result): void {
      const line = `${JSON.stringify(row)}\n`;
      patientlySync(() => {
        const start = torn && !endsInNewline(file) ? "\n" : "";
        torn = true;
        appendFileSync(file, start + line);
        torn = false;
      });
    },
    /** Returns the file's size. */
    close(): number {
      const { size } = fstatSync(file);
      closeSync(file);
      return size;
    },
  };
}

/** Rewrites the file without replaced and torn rows, so that any tool that reads JSONL counts each case once. */
export async function tidyRowFile(path: string, repeat: number, keys?: ReadonlySet<string>): Promise<Summary> {
  const tally = new Tally(repeat);
  async function* keptLines() {
    for await (const { row, bytes } of latestRows(path)) {
      if (keys && !keys.has(resultKey(row))) continue;
      tally.add(row);
      yield Buffer.concat([bytes, Buffer.of(NEWLINE)]);
    }
  }
  const draft = `${path}.tmp`;
  try {
    const fd = patientlySync(() => openSync(draft, "w"));
    await pipeline(keptLines, createWriteStream(draft, { fd, flush: true, highWaterMark: 1024 * 1024 }));
    await patiently(() => rename(draft, path));
  } finally {
    await patiently(() => rm(draft, { force: true }));
  }
  return tally.snapshot();
}

function endsInNewline(file: number): boolean {
  const { size } = fstatSync(file);
  const last = Buffer.of(NEWLINE);
  if (size > 0) readSync(file, last, 0, 1, size - 1);
  return last[0] === NEWLINE;
}
