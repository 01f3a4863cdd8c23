import { basename, dirname, extname, posix, resolve } from "node:path";
import type { ChildEnvironment } from "./child-process.js";
import { MISSING, PRESENT, stampOf, stateOf, stateOfListing, statOf, UNSETTLED, WRITTEN } from "./file-state.js";
import { fromRoot, ownFileNamer } from "./own-files.js";
import type { FileUse } from "./protocol.js";

/** What one process has read. It may have kept any of it, so each of its replies rests on all of it. */
export class ProcessReads {
  private readonly all: Reads = new Map();
  private readonly atLoad: Reads = new Map();
  private readonly byCall = new Map<number, Reads>();
  private readonly present = new Set<string>();
  /** A file has been read in two versions, so that calls differ in what they saw. */
  private varied = false;
  private last: { writes: number; files: Promise<Files> } | undefined;

  constructor(private readonly app: AppFiles) {}

  /** Without a call, the file was used as the code loaded, or in the background. */
  note(use: FileUse, call: number | undefined): void {
    const name = this.app.nameOf(use);
    if (name === undefined) return;
    if (use.how === "write") this.app.noteWrite(name, use.stamp === "");
    else if (use.how === "find" && use.stamp !== "") {
      if (!this.present.has(name)) this.last = undefined;
      this.present.add(name);
    } else {
      const version = this.app.versionOf(name, use);
      if (call !== undefined && !this.byCall.has(call)) this.byCall.set(call, new Map());
      add((call !== undefined && this.byCall.get(call)) || this.atLoad, name, version);
      // A call that misses its cache writes that file before it ends, and no other reply should list it meanwhile.
      if (use.stamp !== "" || call === undefined) this.share(name, version);
    }
  }

  /** Ends a call, and gives its `read_files`. */
  finish(call: number): Promise<Files> {
    const own = this.byCall.get(call);
    this.byCall.delete(call);
    for (const [name, versions] of own ?? []) {
      for (const version of versions) if (!this.app.wrote(name)) this.share(name, version);
    }
    const writes = this.app.countWrites();
    if (this.varied || this.last?.writes !== writes) {
      const seen = [...this.all].map(([name, versions]): [string, Version[]] => {
        const reread = own?.get(name);
        return [name, reread ? [...reread, ...(this.atLoad.get(name) ?? [])] : [...versions]];
      });
      this.last = { writes, files: this.app.describe(seen, [...this.present]) };
    }
    return this.last.files;
  }

  private share(name: string, version: Version): void {
    const versions = this.all.get(name);
    if (versions?.has(version)) return;
    this.varied ||= versions !== undefined;
    this.last = undefined;
    add(this.all, name, version);
  }
}

/** What the processes of one app share: the files that any of them wrote, and the hash of each version read. */
export class AppFiles {
  private readonly root: string;
  private readonly resultsDir: string;
  private readonly namer: (path: string) => string | undefined;
  private readonly names = new Map<string, string | undefined>();
  private readonly versions = new Map<string, Version>();
  private readonly written = new Set<string>();
  /** By folder, the endings of the files that the app has made there. */
  private readonly made = new Map<string, Set<string>>();
  /** Files that are open for reading and writing, such as a database, with their stamps when opened. */
  private readonly writable = new Map<string, string>();
  private readonly reported = new Set<string>();
  private writes = 0;
  private hashing: Promise<unknown> = Promise.resolve();
  private last: { text: string; files: Files } | undefined;

  constructor({ root, variable }: ChildEnvironment) {
    this.root = root;
    this.resultsDir = resolve(root, variable("RESULTS_DIR")?.value ?? "results");
    this.namer = ownFileNamer(root, this.resultsDir);
  }

  /** A folder's name ends in a slash. */
  nameOf({ path, how, stamp }: FileUse): string | undefined {
    if (!this.names.has(path)) this.names.set(path, this.namer(path));
    const name = this.names.get(path);
    // Libraries look for their settings in every folder up to the top of the disk.
    if (name === undefined || (name.startsWith("../") && (how === "find" || stamp === ""))) return undefined;
    return how === "list" ? `${name}/` : name;
  }

  versionOf(name: string, { how, stamp }: FileUse): Version {
    if (how === "update" && !this.writable.has(name) && !this.wrote(name)) this.writable.set(name, stamp);
    const key = `${name}\0${stamp}`;
    const version =
      this.versions.get(key) ?? (how === "list" ? stamp.split("/").filter(Boolean) : this.hash(name, stamp));
    this.versions.set(key, version);
    return version;
  }

  noteWrite(name: string, isNew: boolean): void {
    if (this.reported.has(name) && !this.wrote(name)) this.writes++;
    this.written.add(name);
    this.writable.delete(name);
    if (!isNew) return;
    const folder = posix.dirname(name);
    const endings = this.made.get(`${folder}/`) ?? new Set();
    if (!endings.has(`*${extname(name)}`)) this.writes++;
    this.made.set(`${folder}/`, endings.add(`*${extname(name)}`));
    // The folders above may have been made with it.
    if (folder !== posix.dirname(folder) && !this.wrote(folder)) this.noteWrite(folder, false);
  }

  wrote(name: string): boolean {
    return this.written.has(name);
  }

  /** Grows whenever a write changes what replies should list. */
  countWrites(): number {
    for (const [name, stamp] of this.writable) {
      const path = resolve(this.root, name);
      // SQLite may hold its changes in a second file.
      if (stampOf(statOf(path)) !== stamp || statOf(`${path}-wal`)?.size) this.noteWrite(name, stamp === "");
    }
    return this.writes;
  }

  async describe(seen: [string, Version[]][], present: string[]): Promise<Files> {
    const states = new Map(present.map((name) => [name, PRESENT]));
    for (const [name, versions] of seen) {
      const found = new Set<string>();
      for (const version of versions) {
        found.add(Array.isArray(version) ? stateOfListing(version, this.leftOutOf(name)) : await version);
      }
      states.set(name, found.size === 1 ? ([...found][0] as string) : UNSETTLED);
    }
    for (const name of states.keys()) {
      if (!this.wrote(name)) this.reported.add(name);
      else if (this.reported.has(name)) states.set(name, WRITTEN);
      else states.delete(name);
    }
    const files = Object.fromEntries([...states].sort(([a], [b]) => (a < b ? -1 : 1)));
    const text = JSON.stringify(files);
    if (this.last?.text !== text) this.last = { text, files };
    return this.last.files;
  }

  /** Hashing here keeps its time out of the function's latency. The stamp shows that it is of what the app read. */
  private hash(name: string, stamp: string): Promise<string> {
    if (stamp === "") return Promise.resolve(MISSING);
    const path = resolve(this.root, name);
    const state = this.hashing.then(async () => {
      const now = this.wrote(name) ? WRITTEN : await stateOf(path);
      return stampOf(statOf(path)) === stamp ? now : UNSETTLED;
    });
    this.hashing = state;
    return state;
  }

  private leftOutOf(folder: string): string[] {
    const holdsResults = folder === `${fromRoot(this.root, dirname(this.resultsDir))}/`;
    return [...(this.made.get(folder) ?? []), ...(holdsResults ? [basename(this.resultsDir)] : [])].sort();
  }
}

type Files = Record<string, string>;
/** A file's state, or the names in a folder. */
type Version = Promise<string> | string[];
type Reads = Map<string, Set<Version>>;

function add(reads: Reads, name: string, version: Version): void {
  reads.set(name, (reads.get(name) ?? new Set<Version>()).add(version));
}
