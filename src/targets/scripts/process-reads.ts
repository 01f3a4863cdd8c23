import type { AppFiles, ReadFiles, Version } from "./app-files.js";
import { PRESENT } from "./file-state.js";
import type { FileUse } from "./protocol.js";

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
