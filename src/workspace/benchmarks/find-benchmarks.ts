import { existsSync } from "node:fs";
import { basename, dirname, join, resolve } from "node:path";
import { glob } from "tinyglobby";
import { UsageError } from "../../core/errors.js";
import { suggestName } from "../../core/nearest-name.js";
import type { Benchmark } from "../../formats/benchmarks/benchmark.js";
import * as BUILT_IN from "../../formats/benchmarks/built-in-benchmarks.js";
import { folderBenchmark, MANIFEST } from "../../formats/benchmarks/folder-benchmark.js";
import type { DataFile } from "../../formats/benchmarks/scan-data.js";
import { relativeName, type Workspace } from "../workspace.js";

/** A benchmark at its place on disk, so `folder` is absolute. */
export interface LocalBenchmark extends Benchmark {
  /** The folder that published files are kept under. */
  checkout: string;
}

/** The built-in benchmarks, with or without their data, and then the workspace's own. */
export async function findBenchmarks(workspace: Workspace): Promise<LocalBenchmark[]> {
  const { root, files } = workspace;
  const manifests = await glob(`**/${MANIFEST}`, { cwd: root, deep: MOST_LEVELS, ignore: ["**/node_modules/**"] });
  const depth = (path: string) => path.split("/").length;
  const folders = manifests
    .sort((a, b) => depth(a) - depth(b) || (a < b ? -1 : 1))
    .map((path) => dirname(resolve(root, path)));

  // A checkout of Pulze Evals may sit inside the workspace, where its one benchmark with a manifest gives it away.
  const nested = folders.find((folder) => basename(folder) === "pulze-v0.1");
  const found = Object.values(BUILT_IN).map((benchmark): LocalBenchmark => {
    const checkout = nested && !existsSync(join(root, benchmark.folder, "data")) ? dirname(nested) : root;
    return { ...benchmark, checkout, folder: join(checkout, benchmark.folder) };
  });
  for (const folder of folders) {
    if (found.some((known) => known.folder === folder) || files.glob("{data,results}/*.jsonl", folder).length === 0)
      continue;
    const path = relativeName(workspace, folder);
    const id = [basename(folder), path].find((name) => name && !benchmarkNamed(found, name)) ?? `./${path}`;
    found.push({ ...folderBenchmark(id, folder, files), aliases: path ? [path] : [], checkout: dirname(folder) });
  }
  return found;
}

export async function findBenchmark(workspace: Workspace, name: string): Promise<LocalBenchmark> {
  const all = await findBenchmarks(workspace);
  const found = benchmarkNamed(all, name) ?? all.find(({ folder }) => folder === resolve(workspace.root, name));
  if (!found)
    throw unknownName(
      "benchmark",
      name,
      all.map(({ id }) => id),
    );
  return found;
}

export function benchmarkNamed<Found extends Benchmark>(all: Found[], name: string): Found | undefined {
  const isNamed = (known: string) => known.toLowerCase() === name.toLowerCase();
  return all.find(({ id }) => id === name) ?? all.find(({ id, aliases = [] }) => [id, ...aliases].some(isNamed));
}

export function unknownName(kind: string, name: string, known: string[]): UsageError {
  const listed = known.length <= 12 ? ` The ${kind}s are: ${known.join(", ")}.` : " `evallens list` shows them all.";
  return new UsageError(`There is no ${kind} "${name}".${suggestName(name, known)}${known.length > 0 ? listed : ""}`);
}

/** The data files that are here. A file of the benchmark's own stands in for the one that it would borrow. */
export function dataFilesOf({ files }: Workspace, benchmark: LocalBenchmark): (DataFile & { published: boolean })[] {
  const published = benchmark.published.map(({ subject, path }) => ({
    subject,
    path: join(benchmark.checkout, path),
    published: true,
  }));
  const prefix = `${basename(benchmark.folder)}_`;
  const own = benchmark.data
    .flatMap((pattern) => files.glob(pattern, benchmark.folder))
    .map((path) => {
      const stem = basename(path, ".jsonl");
      const named = stem.startsWith(prefix) ? stem.slice(prefix.length) : stem;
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

const MOST_LEVELS = 4;
