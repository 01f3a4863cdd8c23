import { basename, dirname, extname, posix, resolve } from "node:path";
import type { ChildEnvironment } from "./child-process.js";
import { MISSING, PRESENT, stampOf, stateOf, stateOfListing, statOf, UNSETTLED, WRITTEN } from "./file-state.js";
import { fromRoot, ownFileNamer } from "./own-files.js";
import type { FileUse } from "./protocol.js";
import { WholeFolders } from "./whole-folders.js";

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

  constructor({ root, variable }: ChildEnvironment) {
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
