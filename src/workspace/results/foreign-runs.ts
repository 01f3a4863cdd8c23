import { dirname, join, resolve } from "node:path";
import { messageOf, UsageError } from "../../core/errors.js";
import { type RunHeader, type StreamedRun, streamed } from "../../core/run.js";
import { type ForeignFile, readForeignFile } from "../../formats/foreign-results/read-foreign-file.js";
import { HEADER_ENDING } from "../../store/names.js";
import { entriesOf } from "../../store/run-headers.js";
import { benchmarkNamed, dataFilesOf, findBenchmarks, knownSubjects } from "../benchmarks/find-benchmarks.js";
import { fileCache } from "../disk-files.js";
import { relativeName } from "../file-paths.js";
import type { Workspace } from "../workspace.js";

/** What the id of another tool's run starts with. The rest is its file's path from the root. */
export const FOREIGN = "foreign:";

/** The runs in other tools' result files, for one benchmark or for all. A file that cannot be read hides no other. */
export async function listForeignRuns(
  workspace: Workspace,
  benchmark: string | undefined,
  onUnreadable: (message: string) => void,
): Promise<RunHeader[]> {
  const found: RunHeader[] = [];
  const listing = findForeignFiles(workspace);
  listings.set(workspace, listing);
  for (const file of await listing) {
    if (benchmark !== undefined && file.benchmark !== benchmark) continue;
    const read = async () => (await readForeignFile(file)).map((run) => streamed(run).header);
    try {
      found.push(...(await headers(file.path, JSON.stringify(file), read)));
    } catch (thrown) {
      onUnreadable(`Left out: ${messageOf(thrown)}`);
    }
  }
  return found;
}

/** The files as they were last listed. One model's results may be in hundreds, and each would look for them all again. */
const listings = new WeakMap<Workspace, Promise<ForeignFile[]>>();

export async function openForeignRun(workspace: Workspace, id: string): Promise<StreamedRun> {
  const file = (await (listings.get(workspace) ?? findForeignFiles(workspace))).find(
    (candidate) => candidate.id === id.replace(/#\d+$/, ""),
  );
  const run = file && (await readForeignFile(file)).find((candidate) => candidate.id === id);
  if (!run) throw new UsageError(`${id.slice(FOREIGN.length)} is no longer among the results.`);
  return streamed(run);
}

const headers = fileCache<RunHeader[]>();

/** Those in `results/<benchmark>/` and `<benchmark>/results/` that have no header of ours beside them. */
async function findForeignFiles(workspace: Workspace): Promise<ForeignFile[]> {
  const benchmarks = (await findBenchmarks(workspace)).map((benchmark) => {
    const inData = dataFilesOf(workspace, benchmark).map(({ subject }) => subject);
    return { ...benchmark, subjects: [...new Set([...knownSubjects(benchmark), ...inData])] };
  });
  const files = new Map<string, ForeignFile>();
  // Not by a glob, which is slow among the many thousands of files that runs leave.
  const visibleIn = async (folder: string) => (await entriesOf(folder)).filter((name) => !name.startsWith("."));
  const add = async (folder: string, name: string) => {
    const found = new Set(await visibleIn(folder));
    const isForeign = (file: string) => file.endsWith(".jsonl") && !found.has(file.replace(/\.jsonl$/, HEADER_ENDING));
    const { id: benchmark = name, subjects = [] } = benchmarkNamed(benchmarks, name) ?? {};
    for (const file of [...found].filter(isForeign).sort()) {
      const path = resolve(folder, file);
      files.set(path, { path, id: FOREIGN + relativeName(workspace, path), benchmark, subjects });
    }
  };
  const checkouts = benchmarks.flatMap(({ published, checkout }) =>
    published.length > 0 ? join(checkout, "results") : [],
  );
  for (const folder of new Set([
    workspace.resultsDir,
    ...checkouts.filter((path) => dirname(path) !== workspace.root),
  ])) {
    for (const name of (await visibleIn(folder)).sort()) await add(join(folder, name), name);
  }
  for (const { id, folder } of benchmarks) await add(join(folder, "results"), id);
  return [...files.values()];
}
