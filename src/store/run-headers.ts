import { existsSync } from "node:fs";
import { readdir, readFile } from "node:fs/promises";
import { join } from "node:path";
import writeFileAtomic from "write-file-atomic";
import { messageOf, UsageError } from "../core/errors.js";
import { FORMAT_VERSION, type RunHeader } from "../core/run.js";
import { Tally } from "../core/summary.js";
import { folderOf, HEADER_ENDING, pathsOf } from "./names.js";
import { latestRows } from "./read-rows.js";
import { isLocked } from "./run-lock.js";

/** The runs of one suite, or of all, newest first. A header that cannot be read is reported and hides no other. */
export async function listRuns(
  resultsDir: string,
  suite?: RunHeader["suite"],
  onUnreadable: (message: string) => void = () => {},
): Promise<RunHeader[]> {
  const headers: RunHeader[] = [];
  for (const folder of suite ? [folderOf(suite)] : await entriesOf(resultsDir)) {
    const files = (await entriesOf(join(resultsDir, folder))).filter((file) => file.endsWith(HEADER_ENDING));
    for (const file of files) {
      try {
        headers.push(await readHeader(resultsDir, `${folder}/${file.slice(0, -HEADER_ENDING.length)}`));
      } catch (thrown) {
        onUnreadable(messageOf(thrown));
      }
    }
  }
  return headers.sort((a, b) => (a.started_at + a.id < b.started_at + b.id ? 1 : -1));
}

/** The header of a run that has not ended is brought up to date from its rows. */
export async function readHeader(resultsDir: string, id: string): Promise<RunHeader> {
  const paths = pathsOf(resultsDir, id);
  let header: RunHeader;
  try {
    header = { ...JSON.parse(await readFile(paths.header, "utf8")), id };
  } catch (thrown) {
    throw new UsageError(`${paths.header} cannot be read: ${messageOf(thrown)}`);
  }
  if (header.format_version > FORMAT_VERSION) {
    throw new UsageError(`${paths.header} was written by a newer EvalLens. Update EvalLens to open it.`);
  }
  if (!header.format_version || !header.summary || !header.suite || !header.scope) {
    throw new UsageError(`${paths.header} is not the header of a run.`);
  }
  if (!existsSync(paths.rows)) throw new UsageError(`${paths.rows} is missing, so its run is left out.`);
  if (header.state !== "running") return header;
  const tally = new Tally(header.repeat);
  for await (const { row } of latestRows(paths.rows)) tally.add(row);
  return { ...header, summary: tally.snapshot(), state: isLocked(paths.base) ? "running" : "interrupted" };
}

export function writeHeader(resultsDir: string, header: RunHeader): void {
  writeFileAtomic.sync(pathsOf(resultsDir, header.id).header, `${JSON.stringify(header)}\n`, { fsync: false });
}

async function entriesOf(folder: string): Promise<string[]> {
  try {
    return await readdir(folder);
  } catch (thrown) {
    if (["ENOENT", "ENOTDIR"].includes((thrown as NodeJS.ErrnoException).code ?? "")) return [];
    throw thrown;
  }
}
