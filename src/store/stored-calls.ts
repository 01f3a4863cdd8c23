import { appendFileSync, closeSync, existsSync, openSync, readSync } from "node:fs";
import { deflateSync, inflateSync } from "node:zlib";
import { patientlySync } from "../core/busy-files.js";
import { hashOf } from "../core/hash.js";
import { lastAttempt, type RunHeader } from "../core/run.js";
import type { StoredCall, StoredCalls } from "../core/target.js";
import { sumKnown } from "../core/transcript.js";
import { formatUsd, plural } from "../core/wording.js";
import { pathsOf } from "./names.js";
import { linesIn } from "./read-rows.js";

/** A run that may serve calls. `cases` serves only the case that made a call, and `any` every identical request. */
export interface CallSource {
  run: RunHeader;
  origin: "own" | "cases" | "any";
}

/**
 * The responses to an app's own model calls, in a file beside the rows, which stay small. A line is written as each call
 * ends: the request's hash, the case's, the attempt and the deflated response. Only where each line is stays in memory.
 */
export class CallFile implements StoredCalls {
  private readonly strays: (number | null)[] = [];
  /** By row, what earlier attempts at this run paid for the calls that this one took over. */
  readonly carried = new Map<string | undefined, number>();
  private readonly places = new Map<string, Place>();
  private readonly keys = new Set<string>();
  private readonly reading = new Map<string, Promise<void>>();
  private readonly ownCalls = new WeakSet<StoredCall>();
  private sources: Promise<CallSource[]> | undefined;
  /** What the app did at import, before the run had a name. */
  private pending: ((attempt: number) => string)[] = [];
  private into: { path?: string; attempt: number; file?: number } | undefined;

  /** `listSources` gives the newest first, and is called when the first call is looked for. */
  constructor(
    private readonly resultsDir: string,
    private readonly template: string,
    readonly replay: boolean,
    private readonly listSources: () => Promise<CallSource[]>,
  ) {}

  /** With no run, nothing is stored. */
  open(run?: RunHeader): void {
    this.into = { path: run && pathsOf(this.resultsDir, run.id).calls, attempt: run ? lastAttempt(run) : -1 };
    for (const line of this.pending.splice(0)) this.write(line);
  }

  /** Gives what the user should know. */
  close(): string[] {
    if (this.into?.file !== undefined) closeSync(this.into.file);
    this.into = { attempt: -1 };
    if (this.strays.length === 0) return [];
    const cost = sumKnown(this.strays);
    const calls = `${plural(this.strays.length, "model call")}${cost === null ? "" : ` (${formatUsd(cost)})`}`;
    return [`${calls} could not be put under a case. A budget counts them, and the rows' costs do not.`];
  }

  async find(hash: string, row: string | undefined): Promise<StoredCall | undefined> {
    const ofCase = hash + this.nameOf(row);
    // Older runs are read only while the call is missing.
    for (const source of await this.withCalls()) {
      if ((this.places.get(ofCase)?.attempt ?? -1) > lastAttempt(source.run)) break;
      await this.read(source);
    }
    const place = this.places.get(ofCase) ?? this.places.get(hash);
    const call = place && callAt(place);
    if (!call) return undefined;
    if (!place.own) return { ...call, reused: true };
    this.ownCalls.add(call);
    if (!call.reused) this.carried.set(row, (this.carried.get(row) ?? 0) + (call.cost_usd ?? 0));
    return call;
  }

  /** A call from another run is kept again, so that each run can be replayed without the others. */
  keep(hash: string, row: string | undefined, call: StoredCall): void {
    if (this.ownCalls.has(call)) return;
    const packed = deflateSync(JSON.stringify({ ...call, body: Buffer.from(call.body, "base64").toString("latin1") }));
    const kind = call.failed ? "failed" : "whole";
    this.write((attempt) => `${hash} ${this.nameOf(row)} ${attempt} ${kind} ${packed.toString("base64")}`);
  }

  async canReplay(): Promise<boolean> {
    return (await this.withCalls()).length > 0;
  }

  async keyVariables(): Promise<string[]> {
    for (const source of await this.withCalls()) if (this.keys.size === 0) await this.read(source);
    return [...this.keys];
  }

  noteKeyVariables(names: string[]): void {
    this.write(() => ["keys", ...new Set([...this.keys, ...names])].join(" "));
  }

  noteStray(cost: number | null): void {
    this.strays.push(cost);
  }

  private nameOf(row: string | undefined): string {
    return hashOf([this.template, row]);
  }

  private withCalls(): Promise<CallSource[]> {
    const hasCalls = ({ run }: CallSource) => existsSync(pathsOf(this.resultsDir, run.id).calls);
    this.sources ??= this.listSources().then((sources) => sources.filter(hasCalls));
    return this.sources;
  }

  private write(line: (attempt: number) => string): void {
    const { into } = this;
    if (!into) this.pending.push(line);
    if (!into?.path) return;
    try {
      const { path } = into;
      patientlySync(() => {
        into.file ??= openSync(path, "a");
        // The line break goes first, so that a line which a crash tore takes no other with it.
        appendFileSync(into.file, `\n${line(into.attempt)}`);
      });
    } catch {
      // The case's row is about to fail in the same way, and that stops the run.
    }
  }

  private read(source: CallSource): Promise<void> {
    const reading = this.reading.get(source.run.id) ?? this.index(source).catch(() => {});
    this.reading.set(source.run.id, reading);
    return reading;
  }

  private async index({ run, origin }: CallSource): Promise<void> {
    const path = pathsOf(this.resultsDir, run.id).calls;
    const lines = linesIn(path, (bytes, offset) => ({ line: bytes.toString("latin1").trimEnd(), offset }));
    for await (const { line, offset } of lines) {
      const [hash = "", ...fields] = line.split(" ");
      const [name = "", attempt, kind, packed = ""] = fields;
      if (hash === "keys") for (const variable of fields) this.keys.add(variable);
      if (hash === "keys" || !packed || (kind !== "whole" && !this.replay)) continue;
      // Within one attempt, each case asks for itself.
      if (Number(attempt) === this.into?.attempt) continue;
      const place = {
        path,
        offset: offset + line.length - packed.length,
        length: packed.length,
        attempt: Number(attempt),
        own: origin === "own",
      };
      for (const key of origin === "any" ? [hash + name, hash] : [hash + name]) {
        if ((this.places.get(key)?.attempt ?? -1) <= place.attempt) this.places.set(key, place);
      }
    }
  }
}

/** The calls in a run's file that reuse could take. */
export async function* callsIn(path: string) {
  for await (const [hash = "", , , kind, packed = ""] of recordsAt(path)) {
    const call = kind === "whole" && unpack(packed);
    if (call) yield { hash, cost: call.cost_usd };
  }
}

/** Adds one run's calls to another's, as calls of its `attempt`. */
export async function copyCalls(from: string, to: string, attempt: number): Promise<void> {
  for await (const fields of recordsAt(from)) {
    if (fields[0] !== "keys") fields[2] &&= String(attempt);
    patientlySync(() => appendFileSync(to, `\n${fields.join(" ")}`));
  }
}

const recordsAt = (path: string) =>
  existsSync(path) ? linesIn(path, (bytes) => bytes.toString("latin1").trimEnd().split(" ")) : [];

interface Place {
  path: string;
  offset: number;
  length: number;
  attempt: number;
  own: boolean;
}

/** Nothing, for a torn line or a run that has been deleted since. */
function callAt({ path, offset, length }: Place): StoredCall | undefined {
  let file: number | undefined;
  try {
    file = patientlySync(() => openSync(path, "r"));
    const packed = Buffer.alloc(length);
    readSync(file, packed, 0, length, offset);
    return unpack(packed.toString());
  } catch {
    return undefined;
  } finally {
    if (file !== undefined) closeSync(file);
  }
}

function unpack(packed: string): StoredCall | undefined {
  try {
    const call: StoredCall = JSON.parse(inflateSync(Buffer.from(packed, "base64")).toString());
    return { ...call, body: Buffer.from(call.body, "latin1").toString("base64") };
  } catch {
    return undefined;
  }
}
