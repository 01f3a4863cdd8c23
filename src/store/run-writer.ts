import { existsSync, mkdirSync, rmSync, writeFileSync } from "node:fs";
import { rm } from "node:fs/promises";
import { join } from "node:path";
import { patiently, patientlySync } from "../core/busy-files.js";
import { UsageError } from "../core/errors.js";
import type { Result } from "../core/result.js";
import { FORMAT_VERSION, lastAttempt, type RunHeader, type Stop, storageStop } from "../core/run.js";
import { type Summary, summarize, Tally } from "../core/summary.js";
import { filesOf, folderOf, pathsOf, runId } from "./names.js";
import { readLatestRows } from "./read-rows.js";
import { openRowFile, type RowFile, tidyRowFile } from "./row-file.js";
import { writeHeader } from "./run-headers.js";
import { lockRun } from "./run-lock.js";

export interface RunWriter {
  header: RunHeader;
  /** This attempt's rows, stored or not, where it has no file to itself. */
  held?: Result[];
  append(row: Result): void;
  /** Stores a row that a later one will replace, or one that was appended and has changed since. */
  appendProvisional(row: Result): void;
  addBatch(id: string): void;
  /** Leaves one row per case and repeat, of those in `keys` if given. */
  finish(stop?: Stop, keys?: ReadonlySet<string>): Promise<RunHeader>;
  /** After `finish`, removes the files of a run that bought nothing. */
  discard?(): Promise<void>;
}

export type NewRun = Omit<RunHeader, "format_version" | "id" | "state" | "started_at" | "summary">;

export function createRun(resultsDir: string, run: NewRun, started: Date): RunWriter {
  mkdirSync(join(resultsDir, folderOf(run.suite)), { recursive: true });
  if (run.scope.kind === "cases") return standingWriter(resultsDir, memoryWriter(run, started, runId(run)));
  for (let ms = started.getTime(); ; ms++) {
    try {
      return soleWriter(resultsDir, startOf(run, started, runId(run, new Date(ms))), "ax+");
    } catch (thrown) {
      if ((thrown as NodeJS.ErrnoException).code !== "EEXIST") throw thrown;
    }
  }
}

export function reopenRun(resultsDir: string, header: RunHeader, resumed: Date): RunWriter {
  const times = { resumed_at: resumed.toISOString(), finished_at: undefined };
  return soleWriter(resultsDir, { ...header, ...times, state: "running", stop: undefined }, "a+");
}

/** For a run that is not stored. */
export function memoryWriter(run: NewRun, started: Date, id = runId(run, started)): RunWriter {
  const header = startOf(run, started, id);
  const held: Result[] = [];
  return {
    header,
    held,
    append: (row) => void held.push(row),
    appendProvisional() {},
    addBatch() {},
    finish: async (stop) => endOf(header, summarize(held), stop),
  };
}

function soleWriter(resultsDir: string, header: RunHeader, mode: "a+" | "ax+"): RunWriter {
  const paths = pathsOf(resultsDir, header.id);
  const release = lockRun(paths.base);
  if (!release && mode === "ax+") throw Object.assign(new Error("The name is taken."), { code: "EEXIST" });
  if (!release) throw new UsageError(`${header.id} is being written by another run. Wait for it to end, or stop it.`);
  let file: RowFile;
  try {
    file = openRowFile(paths.rows, mode);
    writeHeader(resultsDir, header);
  } catch (thrown) {
    release();
    throw thrown;
  }
  const tally = new Tally(header.repeat);
  let untidy = mode === "a+";
  let empty = false;
  return {
    header,
    append(row) {
      file.append(row);
      tally.add(row);
    },
    appendProvisional(row) {
      untidy = true;
      file.append(row);
    },
    addBatch(id) {
      header.batches = [...(header.batches ?? []), id];
      writeHeader(resultsDir, header);
    },
    async finish(stop, keys) {
      const ended = endOf(header, tally.snapshot(), stop);
      try {
        empty = file.close() === 0;
        // On a full disk nothing more is written. The header still says "running", which will read as interrupted.
        if (stop?.kind === "storage") return { ...ended, state: "interrupted" };
        if (untidy) ended.summary = await tidyRowFile(paths.rows, header.repeat, keys);
        // A batch is forgotten only when nothing more can be wanted from it.
        if (!stop && ended.summary.transport_errors === 0) ended.batches = undefined;
        writeHeader(resultsDir, ended);
        return ended;
      } catch (thrown) {
        return { ...ended, state: "interrupted", stop: storageStop(thrown) };
      } finally {
        release();
      }
    },
    async discard() {
      if (empty && !header.batches)
        await Promise.all(filesOf(resultsDir, header.id).map((path) => patiently(() => rm(path, { force: true }))));
    },
  };
}

/** Any number of runs may add to the standing file at once, since it is only ever appended to. */
function standingWriter(resultsDir: string, memory: RunWriter): RunWriter {
  const { header } = memory;
  const paths = pathsOf(resultsDir, header.id);
  checkWritable(paths);
  let file: RowFile | undefined;
  const write = (row: Result) => {
    if (!file) writeHeader(resultsDir, { ...endOf(header, header.summary), planned: 0 });
    file ??= openRowFile(paths.rows, "a+");
    file.append(row);
  };
  return {
    ...memory,
    append(row) {
      memory.append(row);
      write(row);
    },
    appendProvisional: write,
    addBatch() {
      throw new Error("Single cases are never sent as a batch.");
    },
    async finish(stop) {
      if (file?.close() && stop?.kind !== "storage") {
        const rows = await readLatestRows(paths.rows);
        // An attempt that began after this one may have added rows, and its number must not be given out again.
        const attempts = [rows.reduce((last, { attempt = 0 }) => Math.max(last, attempt), lastAttempt(header))];
        writeHeader(resultsDir, { ...endOf(header, summarize(rows)), attempts, planned: rows.length });
      }
      return memory.finish(stop);
    },
  };
}

/** The standing file is opened only with its first row, which is paid for by then. */
function checkWritable({ base, rows }: ReturnType<typeof pathsOf>): void {
  if (existsSync(rows)) openRowFile(rows, "a+").close();
  // Only a real write finds out about a full disk, a quota or an access list.
  const trial = `${base}.${process.pid}.tmp`;
  try {
    patientlySync(() => writeFileSync(trial, "\n"));
  } finally {
    patientlySync(() => rmSync(trial, { force: true }));
  }
}

function startOf(run: NewRun, time: Date, id: string): RunHeader {
  const started = { state: "running", started_at: time.toISOString(), summary: summarize([]) } as const;
  return { format_version: FORMAT_VERSION, id, ...run, ...started };
}

function endOf(header: RunHeader, summary: Summary, stop?: Stop): RunHeader {
  return { ...header, state: stop ? "stopped" : "complete", stop, finished_at: new Date().toISOString(), summary };
}
