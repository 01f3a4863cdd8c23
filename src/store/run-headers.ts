import { existsSync, readFileSync } from "node:fs";
import { readdir, readFile } from "node:fs/promises";
import { basename, dirname, join, resolve } from "node:path";
import writeFileAtomic from "write-file-atomic";
import { patientlySync } from "../core/busy-files.js";
import { messageOf, UsageError } from "../core/errors.js";
import { FORMAT_VERSION, lastAttempt, newestFirst, type RunHeader, type StreamedRun } from "../core/run.js";
import { summarize } from "../core/summary.js";
import { shouldYield, yieldToEventLoop } from "../core/time-slice.js";
import { folderOf, HEADER_ENDING, pathsOf } from "./names.js";
import { readLatestRows, recounted, storedRun } from "./read-rows.js";
import { isLocked } from "./run-lock.js";

/** The runs of one suite, or of all, newest first. A header that cannot be read is reported and hides no other. */
export async function listRuns(
  resultsDir: string,
  suite?: RunHeader["suite"],
  onUnreadable: (message: string, id: string) => void = () => {},
): Promise<RunHeader[]> {
  const listed: { header: RunHeader; time: string }[] = [];
  for (const folder of suite ? [folderOf(suite)] : await entriesOf(resultsDir)) {
    const headers: RunHeader[] = [];
    const files = await entriesOf(join(resultsDir, folder));
    const isListed = new Set(files);
    for (const id of idsAmong(files, folder)) {
      if (shouldYield()) await yieldToEventLoop();
      try {
        const header = parseHeader(resultsDir, id);
        // The listing spares thousands of ended runs a look at the disk each.
        const isWhole = header.state !== "running" && isListed.has(`${id.slice(folder.length + 1)}.jsonl`);
        headers.push(isWhole ? header : await readHeader(resultsDir, id));
      } catch (thrown) {
        onUnreadable(messageOf(thrown), id);
      }
    }
    // Only the clock can compare suites. Each keeps its own order, in the places that the clock gives its runs.
    const times = headers.map(({ started_at }) => started_at).sort();
    for (const header of headers.sort(newestFirst)) listed.push({ header, time: times.pop() ?? "" });
  }
  return listed.sort((a, b) => Number(a.time < b.time) - Number(a.time > b.time)).map(({ header }) => header);
}

/** Takes the suite's next attempt number. `listed` is all of its runs, where they have just been read. */
export async function nextAttempt(
  resultsDir: string,
  suite: RunHeader["suite"],
  listed?: RunHeader[],
): Promise<number> {
  let last = listed?.reduce((most, run) => Math.max(most, lastAttempt(run)), 0) ?? 0;
  for (const id of listed ? [] : await idsIn(resultsDir, folderOf(suite)).catch(() => [])) {
    if (shouldYield()) await yieldToEventLoop();
    try {
      last = Math.max(last, lastAttempt(parseHeader(resultsDir, id)));
    } catch {
      last = Math.max(last, lastAttempt((await recoverHeader(resultsDir, id, suite)) ?? {}));
    }
  }
  const folder = join(resultsDir, folderOf(suite));
  const next = Math.max(last, taken.get(folder) ?? 0) + 1;
  taken.set(folder, next);
  return next;
}

/** A run of single cases writes nothing until its first row, and the next must not get its number meanwhile. */
const taken = new Map<string, number>();

/** The header of a run that has not ended is brought up to date from its rows. */
export async function readHeader(resultsDir: string, id: string): Promise<RunHeader> {
  const paths = pathsOf(resultsDir, id);
  const header = parseHeader(resultsDir, id);
  if (!existsSync(paths.rows)) throw new UsageError(`${paths.rows} is missing, so its run is left out.`);
  if (header.state !== "running") return header;
  return {
    ...(await recounted(storedRun(resultsDir, header))),
    state: isLocked(paths.base) ? "running" : "interrupted",
  };
}

/** What its rows say of a run whose header is damaged, as by a merge. They cannot show that it was finished. */
export async function recoverHeader(
  resultsDir: string,
  id: string,
  suite: RunHeader["suite"],
): Promise<RunHeader | undefined> {
  const paths = pathsOf(resultsDir, id);
  const text = await readFile(paths.header, "utf8").catch(() => undefined);
  if (text === undefined || Number(/"format_version":\s*(\d+)/.exec(text)?.[1]) > FORMAT_VERSION) return undefined;
  const rows = await readLatestRows(paths.rows).catch(() => []);
  const [first] = rows;
  if (!first) return undefined;
  const { model, template, rater_model: rater, timestamp: started_at, system_hash, setup } = first;
  return {
    ...{ format_version: FORMAT_VERSION, id, suite, model, template, rater, started_at, given: setup?.given },
    scope: { kind: /_cases-\w+$/.test(id) ? "cases" : "sample" },
    planned: rows.length,
    repeat: rows.reduce((most, { repeat }) => Math.max(most, repeat), 0) + 1,
    settings: { target: system_hash },
    key: id,
    attempts: [...new Set(rows.map(({ attempt = 0 }) => attempt))].sort((a, b) => a - b),
    state: "interrupted",
    summary: summarize(rows),
  };
}

/** The header as it is stored. */
export function parseHeader(resultsDir: string, id: string): RunHeader {
  const paths = pathsOf(resultsDir, id);
  let header: RunHeader;
  try {
    header = Object.assign(JSON.parse(patientlySync(() => readFileSync(paths.header, "utf8"))) ?? {}, { id });
  } catch (thrown) {
    throw new UsageError(`${paths.header} cannot be read: ${messageOf(thrown)}`);
  }
  if (header.format_version > FORMAT_VERSION) {
    throw new UsageError(`${paths.header} was written by a newer EvalLens. Update EvalLens to open it.`);
  }
  if (!header.format_version || !header.summary || !header.suite || !header.scope) {
    throw new UsageError(`${paths.header} is not the header of a run.`);
  }
  return header;
}

export function writeHeader(resultsDir: string, header: RunHeader): void {
  patientlySync(() =>
    writeFileAtomic.sync(pathsOf(resultsDir, header.id).header, `${JSON.stringify(header)}\n`, { fsync: false }),
  );
}

export async function idsIn(resultsDir: string, folder: string): Promise<string[]> {
  return idsAmong(await entriesOf(join(resultsDir, folder)), folder);
}

function idsAmong(files: string[], folder: string): string[] {
  const headers = files.filter((file) => file.endsWith(HEADER_ENDING));
  return headers.map((file) => `${folder}/${file.slice(0, -HEADER_ENDING.length)}`);
}

export async function entriesOf(folder: string): Promise<string[]> {
  try {
    return await readdir(folder);
  } catch (thrown) {
    if (["ENOENT", "ENOTDIR"].includes((thrown as NodeJS.ErrnoException).code ?? "")) return [];
    throw thrown;
  }
}

/** The run that one of its three files belongs to, wherever they have been moved. */
export async function openRunAt(path: string): Promise<StreamedRun> {
  const base = baseOf(path);
  const resultsDir = dirname(dirname(base));
  return storedRun(resultsDir, await readHeader(resultsDir, `${basename(dirname(base))}/${basename(base)}`));
}

export function baseOf(path: string): string {
  return resolve(path).replace(/(\.run\.json|\.jsonl|\.html)$/i, "");
}
