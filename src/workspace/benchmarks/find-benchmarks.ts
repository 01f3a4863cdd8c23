import { existsSync } from "node:fs";
import { basename, dirname, extname, join, resolve } from "node:path";
import { glob } from "tinyglobby";
import { UsageError } from "../../core/errors.js";
import { suggestName } from "../../core/problem.js";
import { type Benchmark, DATA_FILES, folderBenchmark, MANIFEST } from "../../formats/benchmarks/benchmark.js";
import { BUILT_IN_BENCHMARKS } from "../../formats/benchmarks/built-in-benchmarks.js";
import type { DataFile } from "../../formats/benchmarks/read-data.js";
import { diskFiles } from "../disk-files.js";
import { isDataFile, pathKey, relativeName } from "../file-paths.js";
import type { Workspace } from "../workspace.js";

/** A benchmark at its place on disk, so `folder` is absolute. */
export interface LocalBenchmark extends Benchmark {
  /** The folder that published files are kept under. */
  checkout: string;
}

/** The built-in benchmarks, with or without their data, and then the workspace's own. */
export async function findBenchmarks(workspace: Workspace): Promise<LocalBenchmark[]> {
  const { root, files } = workspace;
  // Under its usual name, the results folder holds nothing else, and may hold very many files.
  const ignore = ["**/node_modules/**", ...(workspace.resultsDir === join(root, "results") ? ["results/*/**"] : [])];
  const manifests = await glob(`**/${MANIFEST}`, { cwd: root, deep: MOST_LEVELS, ignore });
  const depth = (path: string) => path.split("/").length;
  const folders = manifests
    .sort((a, b) => depth(a) - depth(b) || (a < b ? -1 : 1))
    .map((path) => dirname(resolve(root, path)));

  // A checkout of Pulze Evals may sit inside the workspace, where its one benchmark with a manifest gives it away.
  const nested = folders.find((folder) => basename(folder) === "pulze-v0.1");
  const hasRows = (folder: string) =>
    files.glob(DATA_FILES, folder).some(isDataFile) || files.glob("results/*.jsonl", folder).length > 0;
  const own = folders.filter(hasRows);
  const isReplaced = ({ id, replaceable }: Benchmark) =>
    replaceable && own.some((folder) => basename(folder).toLowerCase() === id);
  const found = Object.values(BUILT_IN_BENCHMARKS)
    .filter((benchmark) => !isReplaced(benchmark))
    .map((benchmark): LocalBenchmark => {
      const checkout = nested && !existsSync(join(root, benchmark.folder, "data")) ? dirname(nested) : root;
      return { ...benchmark, checkout, folder: join(checkout, benchmark.folder) };
    });
  for (const folder of own) {
    if (found.some((known) => known.folder === folder)) continue;
    const path = relativeName(workspace, folder);
    const id = [basename(folder), path].find((name) => name && !benchmarkNamed(found, name)) ?? `./${path}`;
    found.push({ ...folderBenchmark(id, folder, files), aliases: path ? [path] : [], checkout: dirname(folder) });
  }
  return found;
}

export async function findBenchmark(workspace: Workspace, name: string): Promise<LocalBenchmark> {
  const all = await findBenchmarks(workspace);
  const found =
    benchmarkNamed(all, name) ??
    all.find(({ folder }) => pathKey(folder) === pathKey(resolve(workspace.root, name.replaceAll("\\", "/"))));
  const ids = all.map(({ id }) => id);
  return found ?? refuseUnknown("benchmark", name, ids);
}

export function benchmarkNamed<Found extends Benchmark>(all: Found[], name: string): Found | undefined {
  const isNamed = (known: string) => known.toLowerCase() === name.toLowerCase();
  return all.find(({ id }) => id === name) ?? all.find(({ id, aliases = [] }) => [id, ...aliases].some(isNamed));
}

export function refuseUnknown(kind: string, name: string, known: string[]): never {
  const listed = known.length <= 12 ? ` The ${kind}s are: ${known.join(", ")}.` : " `evallens list` shows them all.";
  throw new UsageError(`There is no ${kind} "${name}".${suggestName(name, known)}${known.length > 0 ? listed : ""}`);
}

/** The data files that are here. A file of the benchmark's own stands in for the one that it would borrow. */
export function dataFilesOf({ files }: Workspace, benchmark: LocalBenchmark): (DataFile & { published: boolean })[] {
  const published = benchmark.published.map(({ subject, path }) => ({
    subject,
    path: join(benchmark.checkout, path),
    published: true,
  }));
  const prefixes = (benchmark.replaceable ? ["_", "-"] : ["_"]).map((mark) => basename(benchmark.folder) + mark);
  const all = benchmark.data.flatMap((pattern) => files.glob(pattern, benchmark.folder)).filter(isDataFile);
  // Other files beside JSONL are what it was made from, or notes on it.
  const lines = all.filter((path) => /\.jsonl$/i.test(path));
  const own = (lines.length > 0 ? lines : all).map((path) => {
    const stem = basename(path, extname(path));
    const named = stem.slice(prefixes.find((prefix) => stem.startsWith(prefix))?.length);
    const subject = subjectNamed(knownSubjects(benchmark), named) ?? named;
    return published.find((file) => file.path === path) ?? { path, subject, published: false };
  });
  const borrowed = published.filter(
    (file) => !own.some(({ subject }) => subject === file.subject) && existsSync(file.path),
  );
  return [...own, ...borrowed];
}

/** The subjects that a benchmark has whether or not their data is here. */
export function knownSubjects({ published, unpublished = [] }: Benchmark): string[] {
  return [...published.map(({ subject }) => subject), ...unpublished];
}

/** "ulta_beauty" names "Ulta Beauty". */
export function subjectNamed(known: string[], name: string): string | undefined {
  const plain = (subject: string) => subject.toLowerCase().replace(/[\s_-]+/g, "_");
  return known.includes(name) ? name : known.find((subject) => plain(subject) === plain(name));
}

/** A benchmark may have many files, so even small ones are held as bytes. */
export const DATA_ON_DISK = diskFiles(undefined, { largeKb: 16, mostMb: 1024 });

const MOST_LEVELS = 4;
