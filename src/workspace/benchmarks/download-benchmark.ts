import { hash } from "node:crypto";
import { mkdir } from "node:fs/promises";
import { dirname, join } from "node:path";
import { setTimeout } from "node:timers/promises";
import writeFileAtomic from "write-file-atomic";
import { patiently } from "../../core/busy-files.js";
import { CaseError, messageOf, UsageError } from "../../core/errors.js";
import type { PublishedFile } from "../../formats/benchmarks/benchmark.js";
import { httpFetch } from "../../targets/network/http-fetch.js";
import type { Workspace } from "../workspace.js";
import { dataFilesOf, findBenchmark, knownSubjects, refuseUnknown, subjectNamed } from "./find-benchmarks.js";

export interface DownloadOptions {
  /** Keeps the subjects that have arrived, and rejects with the signal's reason. */
  signal?: AbortSignal;
  /** Called once before the first request, and then after each subject. */
  onProgress?(progress: DownloadProgress): void;
  /** All, when absent. */
  subjects?: string[];
}

export interface DownloadProgress {
  done: number;
  total: number;
  subject?: string;
  licence: string;
}

/** Fetches the subjects that are not here. Each is checked against its checksum, and arrives whole or not at all. */
export async function downloadBenchmark(workspace: Workspace, name: string, options: DownloadOptions = {}) {
  const { signal, onProgress, subjects = [] } = options;
  const benchmark = await findBenchmark(workspace, name);
  const { id, published, checkout, licence = "not stated" } = benchmark;
  if (published.length === 0)
    throw new UsageError(`${id} is a folder of this workspace, so there is nothing to download.`);
  const all = knownSubjects(benchmark);
  const asked = subjects.map((subject) => {
    const known = subjectNamed(all, subject) ?? refuseUnknown("subject", subject, all);
    if (benchmark.unpublished?.includes(known)) throw new UsageError(`"${known}" is not published.`);
    return known;
  });
  const { mirror } = workspace.settings;
  if (mirror && !(URL.canParse(mirror) && /^https?:/i.test(mirror))) {
    throw new UsageError("The mirror must be an http or https address.", {
      action: "open-settings",
      setting: "mirror",
    });
  }
  const here = new Set(dataFilesOf(workspace, benchmark).map(({ subject }) => subject));
  const wanted = published.filter(({ subject }) => asked.length === 0 || asked.includes(subject));
  const queue = wanted.filter(({ subject }) => !here.has(subject));
  const downloaded: string[] = [];
  const failed: { subject: string; message: string }[] = [];

  const total = queue.length;
  let hostDown: unknown;
  const work = async () => {
    for (let file = queue.shift(); file && !signal?.aborted; file = queue.shift()) {
      const { subject } = file;
      try {
        // One dead host is not waited for again for every subject.
        if (hostDown) throw hostDown;
        const text = await fetchChecked(workspace, file, signal);
        const path = join(checkout, file.path);
        await mkdir(dirname(path), { recursive: true });
        await patiently(() => writeFileAtomic(path, text));
        downloaded.push(subject);
      } catch (thrown) {
        if (signal?.aborted) return;
        if (thrown instanceof CaseError && ["unreachable", "timeout"].includes(thrown.kind)) hostDown = thrown;
        failed.push({ subject, message: messageOf(thrown) });
      }
      onProgress?.({ done: downloaded.length + failed.length, total, subject, licence });
    }
  };
  onProgress?.({ done: 0, total, licence });
  await Promise.all(Array.from({ length: AT_ONCE }, work));
  signal?.throwIfAborted();
  downloaded.sort();
  failed.sort((a, b) => (a.subject < b.subject ? -1 : 1));
  // These were here already, and are left as they were.
  const present = wanted.map(({ subject }) => subject).filter((subject) => here.has(subject));
  return { benchmark: id, licence, downloaded, present, failed };
}

const AT_ONCE = 6;

async function fetchChecked({ settings, environment }: Workspace, file: PublishedFile, signal?: AbortSignal) {
  const url = settings.mirror ? `${settings.mirror.replace(/\/+$/, "")}/${file.path}` : file.url;
  const { host } = new URL(url);
  for (let retries = environment.maxRetries; ; retries--) {
    try {
      const { status, text } = await httpFetch(url, { signal, timeoutMs: environment.timeoutMs });
      if (status >= 500) throw new CaseError("server", `${host} answered HTTP ${status}.`);
      if (status !== 200)
        throw new Error(status === 404 ? `${host} does not have it.` : `${host} answered HTTP ${status}.`);
      if (hash("sha256", text) !== file.sha256) throw new Error(`What ${host} sent does not match its checksum.`);
      return text;
    } catch (thrown) {
      if (retries === 0 || !(thrown instanceof CaseError && ["server", "network"].includes(thrown.kind))) throw thrown;
      await setTimeout(RETRY_MS, undefined, { signal });
    }
  }
}

const RETRY_MS = 250;
