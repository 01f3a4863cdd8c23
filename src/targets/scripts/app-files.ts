import { basename, dirname, extname, posix, resolve } from "node:path";
import type { Environment } from "../environment.js";
import {
  fromRoot,
  MISSING,
  ownFileNamer,
  PRESENT,
  stampOf,
  stateOf,
  stateOfListing,
  stateOfTree,
  statOf,
  type Tree,
  treeOf,
  UNSETTLED,
  WRITTEN,
} from "./file-state.js";
import type { FileUse } from "./protocol.js";

/** What the processes of one app share: the files that any of them wrote, and the hash of each version read. */
export class AppFiles {
  /** Every process is given its variables, whether or not the app opens the file. */
  readonly dotEnv: Version;
  private readonly root: string;
  private readonly resultsDir: string;
  private readonly nameOf: (path: string) => string | undefined;
  private readonly wholeFolders: WholeFolders;
  private readonly versions = new Map<string, Version>();
  private readonly written = new Set<string>();
  /** By folder, the endings of the files that the app has made there. */
  private readonly made = new Map<string, Set<string>>();
  /** Files that are open for reading and writing, such as a database, with their stamps when opened. */
  private readonly writable = new Map<string, string>();
  private readonly reported = new Set<string>();
  private writes = 0;
  private hashing: Promise<unknown> = Promise.resolve();
  private last: { text: string; files: ReadFiles } | undefined;

  constructor({ root, variable }: Environment) {
    this.root = root;
    this.resultsDir = resolve(root, variable("RESULTS_DIR")?.value ?? "results");
    this.nameOf = ownFileNamer(root, this.resultsDir);
    this.wholeFolders = new WholeFolders(root);
    this.wholeFolders.noteWrite(`${fromRoot(root, this.resultsDir)}/run`);
    this.dotEnv = this.versionOf(".env", "read", stampOf(statOf(resolve(root, ".env"))));
  }

  /** Gives what a reply then rests on, if anything. A folder's name ends in a slash. */
  note(use: FileUse, call: number | undefined): [name: string, version: Version] | undefined {
    const { how, path, stamp } = use;
    const name = this.nameOf(path);
    if (name === undefined) return undefined;
    if (how === "write") return void this.noteWrite(name, stamp === "");
    // Libraries look for their settings in every folder up to the top of the disk.
    if (name.startsWith("../") && (how === "find" || stamp === "")) return undefined;
    if (how === "update" && !this.writable.has(name) && !this.wrote(name)) this.writable.set(name, stamp);
    const listed = how === "list" ? `${name}/` : name;
    return this.wholeFolders.holding(name, use, call) ?? [listed, this.versionOf(listed, how, stamp)];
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

  async describe(seen: [string, Version[]][]): Promise<ReadFiles> {
    const states = new Map<string, string>();
    for (const [name, versions] of seen) {
      const found = new Set<string>();
      for (const version of versions) {
        found.add(Array.isArray(version) ? stateOfListing(version, this.leftOutOf(name)) : await version);
      }
      if (found.size > 1) found.delete(PRESENT);
      if (!this.wrote(name)) states.set(name, found.size === 1 ? ([...found][0] as string) : UNSETTLED);
    }
    for (const name of states.keys()) this.reported.add(name);
    for (const name of this.reported) if (this.wrote(name)) states.set(name, WRITTEN);
    const files = Object.fromEntries([...states].sort(([a], [b]) => (a < b ? -1 : 1)));
    const text = JSON.stringify(files);
    if (this.last?.text !== text) this.last = { text, files };
    return this.last.files;
  }

  private noteWrite(name: string, isNew: boolean): void {
    if (this.reported.has(name) && !this.wrote(name)) this.writes++;
    this.written.add(name);
    this.writable.delete(name);
    this.wholeFolders.noteWrite(name);
    if (!isNew) return;
    const folder = posix.dirname(name);
    const endings = this.made.get(`${folder}/`) ?? new Set();
    if (!endings.has(`*${extname(name)}`)) this.writes++;
    this.made.set(`${folder}/`, endings.add(`*${extname(name)}`));
    // The folders above may have been made with it.
    if (!this.wrote(folder)) this.noteWrite(folder, !statOf(resolve(this.root, folder)));
  }

  private versionOf(name: string, how: FileUse["how"], stamp: string): Version {
    if (how !== "list" && stamp === "") return MISSING;
    if (how === "find") return PRESENT;
    const key = `${name}\0${stamp}`;
    const version =
      this.versions.get(key) ?? (how === "list" ? stamp.split("/").filter(Boolean) : this.hash(name, stamp));
    this.versions.set(key, version);
    return version;
  }

  /** Hashing here keeps its time out of the function's latency. The stamp shows that it is of what the app read. */
  private hash(name: string, stamp: string): Promise<string> {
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

/** As a reply's `read_files`. */
export type ReadFiles = Record<string, string>;
/** A file's state, or the names in a folder. */
export type Version = string | Promise<string> | string[];

/** What one process has read. It may have kept any of it, so each of its replies rests on all of it. */
export class ProcessReads {
  private readonly all: Reads = new Map();
  private readonly atLoad: Reads = new Map();
  private readonly byCall = new Map<number, Reads>();
  /** A file has been read in two versions, so that calls differ in what they saw. */
  private varied = false;
  private last: { writes: number; files: Promise<ReadFiles> } | undefined;

  constructor(private readonly app: AppFiles) {
    add(this.atLoad, ".env", app.dotEnv);
    add(this.all, ".env", app.dotEnv);
  }

  /** Without a call, the file was used as the code loaded, or in the background. */
  note(use: FileUse, call: number | undefined): void {
    const read = this.app.note(use, call);
    if (!read) return;
    if (call !== undefined && !this.byCall.has(call)) this.byCall.set(call, new Map());
    // A call that only finds a file may use the text that another call read.
    if (use.how !== "find" || use.stamp === "") add((call && this.byCall.get(call)) || this.atLoad, ...read);
    // A call that misses its cache writes that file before it ends, and no other reply should list it meanwhile.
    if (use.stamp !== "" || call === undefined) this.share(...read);
  }

  /** Ends a call, and gives what it read itself. */
  finish(call: number): Reads | undefined {
    const own = this.byCall.get(call);
    this.byCall.delete(call);
    for (const [name, versions] of own ?? []) {
      for (const version of versions) if (!this.app.wrote(name)) this.share(name, version);
    }
    return own;
  }

  filesFor(own: Reads | undefined): Promise<ReadFiles> {
    const writes = this.app.countWrites();
    if (this.varied || this.last?.writes !== writes) {
      const seen = [...this.all].map(([name, versions]): [string, Version[]] => {
        const reread = own?.get(name);
        return [name, reread ? [...reread, ...(this.atLoad.get(name) ?? [])] : [...versions]];
      });
      this.last = { writes, files: this.app.describe(seen) };
    }
    return this.last.files;
  }

  private share(name: string, version: Version): void {
    const versions = this.all.get(name);
    if (versions?.has(version)) return;
    this.varied ||= version !== PRESENT && [...(versions ?? [])].some((other) => other !== PRESENT);
    this.last = undefined;
    add(this.all, name, version);
  }
}

type Reads = Map<string, Set<Version>>;

function add(reads: Reads, name: string, version: Version): void {
  reads.set(name, (reads.get(name) ?? new Set<Version>()).add(version));
}

/**
 * Where each case reads a file of its own, each reply would list one more than the last, and a run would grow with the
 * square of its size. So after a while one hash of the whole folder stands for the files in it.
 */
class WholeFolders {
  private readonly seen = new Set<string>();
  /** By folder, the calls that used something new in it. */
  private readonly calls = new Map<string, Set<number>>();
  private readonly whole = new Map<string, { tree: Tree | undefined; state: Promise<string> }>();
  private readonly writtenIn = new Set<string>();

  constructor(private readonly root: string) {}

  /** The folder that stands for this use, with its state. */
  holding(name: string, { how, stamp }: FileUse, call: number | undefined): [string, Promise<string>] | undefined {
    if (call === undefined || how === "update" || name.split("/").some((part) => /^\.[^.]/.test(part)))
      return undefined;
    let child = name;
    for (const folder of foldersAbove(name)) {
      if (this.writtenIn.has(folder)) break;
      const calls = this.calls.get(folder) ?? new Set();
      if (!this.seen.has(child)) this.calls.set(folder, calls.add(call));
      this.seen.add(child);
      child = folder;
      if (calls.size <= MOST_CALLS) continue;
      const { tree, state } = this.hashed(folder);
      const same = how === "list" || stampOf(tree?.get(resolve(this.root, name))) === stamp;
      return tree && same ? [`${folder}/**`, state] : undefined;
    }
    return undefined;
  }

  /** A folder that the app writes in would never match its hash. */
  noteWrite(name: string): void {
    for (const folder of foldersAbove(name)) this.writtenIn.add(folder);
  }

  private hashed(folder: string) {
    let whole = this.whole.get(folder);
    if (!whole) {
      const path = resolve(this.root, folder);
      const tree = treeOf(path);
      whole = { tree, state: stateOfTree(path, tree) };
      this.whole.set(folder, whole);
    }
    return whole;
  }
}

const MOST_CALLS = 32;

/** From the nearest, up to the root or to where the path leaves it. */
function foldersAbove(name: string): string[] {
  const folder = posix.dirname(name);
  return name === "." || folder.endsWith("..") ? [] : [folder, ...foldersAbove(folder)];
}
