import { resolve } from "node:path";
import { entrantKey } from "../../core/browse/columns.js";
import { groupBy } from "../../core/group-by.js";
import { hashCase, hashOf } from "../../core/hash.js";
import type { Setup } from "../../core/result.js";
import type { Case, CaseHashes } from "../../core/suite.js";
import { type ModelSpec, mergeParams, parseTargetName } from "../../core/target-spec.js";
import { shouldYield, yieldToEventLoop } from "../../core/time-slice.js";
import { followTwins, stemOf } from "../../core/twins.js";
import type { FileSettings, StreamedSuiteFile } from "../../formats/suite-file.js";
import type { Workspace } from "../workspace.js";
import { CurrentCode, FilesRead } from "./current-code.js";
import type { CaseResult, RowStamp } from "./current-results.js";

/** A test file, the settings and the user's code as they are now, to tell which results no longer speak for them. */
export class Freshness {
  private readonly code = new Set<string>();
  private readonly read: FilesRead;
  private unsaved: string[] = [];
  /** The ids that have a suffix, by what comes before it. */
  private twins?: Map<string, string[]>;
  /** By prompt variant and id. A case is hashed when it is first asked for. */
  private readonly cases = new Map<string, Map<string, Case | CaseHashes>>();
  /** The cases that have an error. `undefined` among them spoils the whole file. */
  private readonly spoilt: Set<string | undefined>;
  private readonly setups = new Map<string, { reading: Promise<void>; why?: string }>();

  private constructor(
    private readonly workspace: Workspace,
    private readonly file: StreamedSuiteFile,
    private readonly options: Required<FreshnessOptions>,
  ) {
    this.read = new FilesRead(workspace.root, options.code);
    this.spoilt = new Set(file.problems.filter(({ severity }) => severity === "error").map(({ caseId }) => caseId));
  }

  static async of(workspace: Workspace, file: StreamedSuiteFile, options: FreshnessOptions = {}): Promise<Freshness> {
    const freshness = new Freshness(workspace, file, { code: new CurrentCode(), isUnsaved: () => false, ...options });
    for (const { label, cases } of file.variants) {
      const byId = new Map<string, Case | CaseHashes>();
      // The cases of a very large file are made anew on each pass, so as not to be held.
      const held = Array.isArray(cases);
      for (const testCase of cases) {
        if (!held && shouldYield()) await yieldToEventLoop();
        byId.set(testCase.id, held ? testCase : hashCase(testCase));
      }
      freshness.cases.set(label, byId);
    }
    return freshness;
  }

  /** What the rows' systems are made of and have read, as absolute paths. `/*` is a folder's listing, `/**` all below it. */
  get files(): string[] {
    return [...this.code, ...this.read.names.map((name) => resolve(this.workspace.root, name.replace(/\/$/, "/*")))];
  }

  get isGone(): boolean {
    return !this.workspace.files.exists(this.file.path);
  }

  /** Of the cases that the file has now, under this prompt variant. */
  caseIds(template: string): string[] {
    return [...(this.cases.get(template)?.keys() ?? [])];
  }

  /** Resolves the targets that gave these rows. Until then `whyStale` takes none of them for fresh. */
  async check(rows: Iterable<RowStamp>): Promise<void> {
    const readings = new Set<Promise<void>>();
    for (const row of rows) {
      if (shouldYield()) await yieldToEventLoop();
      if (row.read_files) await this.read.check(row.read_files);
      const key = setupKey(row);
      let setup = this.setups.get(key);
      if (!setup) {
        const reading = this.whySetupChanged(row).then((why) => void this.setups.set(key, { reading, why }));
        setup = { reading, why: UNCHECKED };
        this.setups.set(key, setup);
      }
      readings.add(setup.reading);
    }
    await Promise.all(readings);
    this.unsaved = this.read.names.filter((name) => this.options.isUnsaved(resolve(this.workspace.root, name)));
  }

  /** Of the row's case as it is now. */
  hashesOf({ template, question_id }: Pick<RowStamp, "template" | "question_id">): CaseHashes | undefined {
    const known = this.cases.get(template)?.get(question_id);
    if (!known || "case_hash" in known) return known;
    const hashes = HASHES.get(known) ?? hashCase(known);
    HASHES.set(known, hashes);
    return hashes;
  }

  /** The rows, in the same order, each under the id that its case has now. The same list, where no twin has moved. */
  follow<Row extends RowStamp>(rows: Row[]): Row[] {
    const moved = new Map<Row, Row>();
    for (const own of groupBy(rows, entrantKey)) {
      const { template } = own[0];
      const now = followTwins(own, this.caseIds(template), (question_id) => this.hashesOf({ template, question_id }));
      if (now !== own) for (const [at, row] of own.entries()) moved.set(row, now[at] as Row);
    }
    return moved.size === 0 ? rows : rows.map((row) => moved.get(row) ?? row);
  }

  /** Of the row's case, which may since have taken the id of a twin. */
  private hashesOfOwn(row: RowStamp): CaseHashes | undefined {
    const isIt = (now?: CaseHashes) => now?.case_hash === row.case_hash && now.prompt_hash === row.prompt_hash;
    const own = this.hashesOf(row);
    if (isIt(own)) return own;
    const { template } = row;
    this.twins ??= new Map(
      groupBy(
        this.caseIds(template).filter((id) => stemOf(id) !== id),
        stemOf,
      ).map((ids) => [stemOf(ids[0]), ids]),
    );
    const stem = stemOf(row.question_id);
    const ids = [stem, ...(this.twins.get(stem) ?? [])];
    return ids.map((question_id) => this.hashesOf({ template, question_id })).find(isIt) ?? own;
  }

  /** Whether some prompt variant still sends the row's case as it was sent. A file with an error may. */
  maySend({ question_id, prompt_hash }: RowStamp): boolean {
    if (this.spoilt.has(undefined) || this.spoilt.has(question_id)) return !this.isGone;
    return [...this.cases.keys()].some(
      (template) => this.hashesOf({ template, question_id })?.prompt_hash === prompt_hash,
    );
  }

  /** What has changed, as in "a case was edited". Nothing, for a fresh row. */
  whyStale(row: RowStamp): string | undefined {
    if (this.spoilt.has(undefined) || this.spoilt.has(row.question_id)) return "the test file has an error";
    const now = this.hashesOfOwn(row);
    if (now?.case_hash !== row.case_hash) return "a case was edited or removed";
    if (now.prompt_hash !== row.prompt_hash) return "a prompt, a parameter or a check's code was edited";
    const { why } = this.setups.get(setupKey(row)) ?? { why: UNCHECKED };
    const read = row.read_files;
    const file = read && (this.read.changedAmong(read) ?? this.unsaved.find((name) => name in read));
    return why ?? (file && `${file} changed`);
  }

  /** Whether the case needs no new result. One that was cancelled before it was scored has none yet. */
  isUpToDate(result: CaseResult | undefined): boolean {
    return !!result?.rows.every((row) => row.error?.kind !== "unscored" && !this.whyStale(row));
  }

  private async whySetupChanged(row: RowStamp): Promise<string | undefined> {
    const { model, setup } = row;
    const { why, files } = await (setup ? this.resolveAgain(model, setup) : this.compareHashes(row));
    for (const path of files) this.code.add(path);
    return files.some((path) => this.options.isUnsaved(path)) ? `the code of ${model} has unsaved edits` : why;
  }

  private async resolveAgain(model: string, { given = {}, hashes: then }: Setup) {
    const { resolveSetup } = await import("./setup.js");
    const graders = Object.keys(then).filter((key) => key !== "target");
    const asked = { model, settings: this.file.settings };
    const { hashes, isStillChosen, files } = await resolveSetup(this.workspace, asked, given, graders, this.options);
    if (!isStillChosen) return { files, why: `${model} is no longer the model to test` };
    if (hashes.target !== then.target) return { files, why: `the settings or code of ${model} changed` };
    return { files, why: graders.some((key) => hashes[key] !== then[key]) ? "the rater changed" : undefined };
  }

  /** For a row with no `setup`, from 0.1.0 or from a target that was handed over whole: only the test file is known. */
  private async compareHashes({ model, settings_hash, system_hash }: RowStamp) {
    const { settings } = this.file;
    const why = `the settings or code of ${model} changed`;
    if (settings_hash && settings_hash !== hashSettings(settings, model)) return { why, files: [] };
    const own = settings.targets?.filter(({ name }) => name === model) ?? [];
    // The file and a flag can give one name to a function with and without `depends_on`, so either may have run.
    const specs = system_hash ? [...own, parseTargetName(model, this.workspace.root)] : [];
    // An address with a variable is left out, since a later step of a CI job need not have it.
    const readings = specs.flatMap((spec) =>
      spec.kind === "model" || (spec.kind === "http" && /\$\{|\*\*\*/.test(spec.url))
        ? []
        : this.options.code.system(this.workspace, spec),
    );
    const systems = await Promise.all(readings);
    const same = systems.length === 0 || systems.some((system) => system?.hash === system_hash);
    return { why: same ? undefined : why, files: systems.flatMap((system) => system?.files ?? []) };
  }
}

export interface FreshnessOptions {
  code?: CurrentCode;
  /** Whether the editor holds changes to this file that are not on disk, where the user's code would read it. */
  isUnsaved?(path: string): boolean;
}

/** Reads the test file. One that is gone has an error, and so no fresh result. */
export async function readFreshness(workspace: Workspace, name: string): Promise<Freshness> {
  const { streamSuiteFile } = await import("../../formats/read-suite-file.js");
  return Freshness.of(workspace, await streamSuiteFile(resolve(workspace.root, name), workspace.files));
}

/** What a test file says of how a model is asked and judged. */
export function hashSettings({ params, targets, rater, embeddingModel }: FileSettings, name: string): string {
  const spec = targets?.find((target) => target.name === name);
  const { model = name, params: own }: Partial<ModelSpec> = spec?.kind === "model" ? spec : {};
  return hashOf([model, mergeParams(params, own), rater, embeddingModel]);
}

const UNCHECKED = "its target has not been checked";

/** Kept beside the parsed case, so that new results cost no hashing. */
const HASHES = new WeakMap<object, CaseHashes>();

const KEYS = new WeakMap<Setup, string>();

function setupKey({ model, setup, settings_hash, system_hash }: RowStamp): string {
  if (!setup) return `${model}\n${settings_hash} ${system_hash}`;
  if (!KEYS.has(setup)) KEYS.set(setup, JSON.stringify(setup));
  return `${model}\n${KEYS.get(setup)}`;
}
