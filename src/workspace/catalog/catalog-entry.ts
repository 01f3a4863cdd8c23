import { existsSync } from "node:fs";
import { dirname, join } from "node:path";
import type { Estimate } from "../../core/estimate.js";
import type { Result } from "../../core/result.js";
import type { Picked, RunHeader } from "../../core/run.js";
import type { TargetSpec } from "../../core/target-spec.js";
import type { SuiteFile } from "../../formats/suite-file.js";
import { folderOf } from "../../store/names.js";
import { linkedFiles, pathKey, weightOf } from "../file-paths.js";
import type { CurrentCode } from "../history/current-code.js";
import { CurrentResults } from "../history/current-results.js";
import type { RowReading } from "../history/history.js";
import type { RunRequest } from "../planning/run-request.js";
import type { Workspace } from "../workspace.js";
import { type BriefRow, Listing, toBriefRow } from "./listing.js";

/** What the catalog needs from its front. */
export interface CatalogHost {
  root: string;
  workspace(): Promise<Workspace>;
  /** The user's pick, which wins over each file's own models. */
  pickedModels(): string[] | undefined;
  /** Whether the editor holds changes to this file that are not on disk. */
  isUnsaved(path: string): boolean;
  log(line: string): void;
}

/** With the defaults that it assumes. */
type Price = Estimate & { picks: Picked[] };

export type Change = "text" | "code" | "results" | "settings";

/** One test file. Each part is read when first asked for and kept until it is told to forget. */
export class CatalogEntry {
  /** The rows that each running case still waits for. */
  readonly pending = new Map<string, number>();
  /** The newest finished read, which may be out of date. */
  lastRead?: SuiteFile;
  /** The other files that it was last seen to draw on, by `pathKey`: cases, prompts and scripts; and its systems' code and what they read. */
  readonly files = { text: new Set<string>(), code: new Set<string>() };
  private file?: Promise<SuiteFile>;
  private results?: Promise<CurrentResults<BriefRow>>;
  private listing?: Promise<Listing>;
  private readonly estimates = new Map<RunRequest["only"], Promise<Price | undefined>>();
  private held?: CurrentResults<BriefRow>;
  private readonly known: RowReading<BriefRow>["known"] = new Map();
  private arrivedMeanwhile: [RunHeader, BriefRow][] = [];

  constructor(
    readonly path: string,
    readonly suite: RunHeader["suite"],
    private readonly host: CatalogHost,
    private readonly code: CurrentCode,
    private readonly onRead: () => void,
  ) {}

  /** The file without its results. Runs none of the user's code. */
  read(): Promise<SuiteFile> {
    this.file ??= this.readFile();
    return this.file;
  }

  list(): Promise<Listing> {
    this.results ??= this.readResults();
    this.listing ??= Promise.all([this.read(), this.results]).then((both) => this.makeListing(...both));
    return this.listing;
  }

  /** Whether to read it unasked. One with very many cases, its own or linked, waits until it is opened or expanded. */
  get isAtHand(): boolean {
    return this.lastRead !== undefined || weightOf([this.path, ...linkedFiles(this.path)]) < LARGE_BYTES;
  }

  /** Told without reading any. */
  async hasResults(): Promise<boolean> {
    return existsSync(join((await this.host.workspace()).resultsDir, folderOf(this.suite)));
  }

  /** Whether one of its systems is made of this file, has read it, or has looked in its folder. */
  runsOn(path: string): boolean {
    const has = (name: string) => this.files.code.has(pathKey(name));
    for (let folder = path; folder !== dirname(folder); folder = dirname(folder))
      if (has(join(folder, "**"))) return true;
    return has(path) || has(join(path, "*")) || has(join(dirname(path), "*"));
  }

  /** Told without reading any cases. */
  mayLinkTo(path: string): boolean {
    const key = pathKey(path);
    return this.files.text.has(key) || linkedFiles(this.path).some((linked) => pathKey(linked) === key);
  }

  /** What running every case, or only some, would buy; nothing, when the file cannot run. */
  price(only?: RunRequest["only"]): Promise<Price | undefined> {
    const estimate =
      this.estimates.get(only) ??
      this.read()
        .then(async (file) => {
          const [{ planRun }, { estimatePlan }] = await Promise.all([
            import("../planning/plan-run.js"),
            import("../planning/estimate.js"),
          ]);
          const request = { files: [file], models: this.host.pickedModels(), only };
          const plan = await planRun(await this.host.workspace(), request, { listedOnly: true });
          return { ...(await estimatePlan(plan).finally(plan.close)), picks: plan.picks };
        })
        .catch(() => undefined);
    this.estimates.set(only, estimate);
    return estimate;
  }

  /** What Run Failed or Run Changed should ask for; or, in words, why there is nothing to run. */
  async requestFor(only: "failed" | "changed"): Promise<Pick<RunRequest, "cases" | "only"> | string> {
    const listing = await this.list();
    const some = (ids: string[]) => (ids.length < listing.cases.length ? ids : undefined);
    if (only === "failed") {
      const cases = listing.failing();
      if (cases.length === 0) return "No case of this file has failed.";
      const somePassed = cases.some((id) => listing.rowsOf(id).some(({ status }) => status === "passed"));
      return { cases: some(cases), only: somePassed ? only : undefined };
    }
    const changed = await listing.changed();
    if (changed.length === 0) return "Every case of this file has an up-to-date result.";
    const idle = changed.filter((id) => !this.pending.has(id));
    return idle.length === 0 ? "The cases that have changed are running now." : { cases: some(idle), only };
  }

  /** A run shows how long the replies really are. */
  forgetPrice(): void {
    this.estimates.clear();
  }

  forget(what: Change): void {
    if (what === "text") this.file = undefined;
    if (what === "results") this.results = this.held = undefined;
    this.listing = undefined;
    this.forgetPrice();
  }

  /** Takes a row from a run in this process, without waiting for the disk. */
  record(run: RunHeader, result: Result): void {
    const row = toBriefRow(result);
    if (this.held) this.held.add(run, row);
    else if (this.results) this.arrivedMeanwhile.push([run, row]);
    this.listing = this.listing?.then(async (listing) => {
      // A listing whose twins have moved has results of its own.
      if (listing.results !== this.held) listing.results.add(run, row);
      await listing.freshness.check([row]);
      this.watch(listing.freshness.files);
      return listing;
    });
  }

  private async readFile(): Promise<SuiteFile> {
    const { readSuiteFile } = await import("../../formats/read-suite-file.js");
    const reading = this.file;
    const file = await readSuiteFile(this.path, (await this.host.workspace()).files);
    if (this.file === reading || !this.lastRead) {
      this.lastRead = file;
      this.files.text = new Set(filesOf(file).map(pathKey));
      this.onRead();
    }
    return file;
  }

  private async readResults(): Promise<CurrentResults<BriefRow>> {
    const { History } = await import("../history/history.js");
    const reading = this.results;
    const onDamaged = (thrown: unknown) =>
      this.host.log(`Results of ${this.suite.name} cannot be read: ${String(thrown)}`);
    const history = await History.open(await this.host.workspace(), this.suite).catch(onDamaged);
    const results =
      (await history?.results({ keep: toBriefRow, known: this.known, onDamaged })) ?? new CurrentResults();
    if (this.results === reading) {
      for (const [run, row] of this.arrivedMeanwhile.splice(0)) results.add(run, row);
      this.held = results;
    }
    return results;
  }

  private async makeListing(file: SuiteFile, results: CurrentResults<BriefRow>): Promise<Listing> {
    const workspace = await this.host.workspace();
    const { Freshness } = await import("../history/freshness.js");
    const { targets, pick } = await this.targetsOf(file, workspace);
    const freshness = await Freshness.of(workspace, file, { code: this.code, isUnsaved: this.host.isUnsaved });
    await freshness.check(results.samples);
    const code = freshness.files;
    for (const spec of [...(file.settings.targets ?? []), ...targets]) {
      if (spec.kind !== "model") code.push(...((await this.code.system(workspace, spec))?.files ?? []));
    }
    this.watch(code, true);
    return new Listing(file, targets, results.following(freshness), freshness, pick);
  }

  private watch(code: string[], anew = false): void {
    const added = code.map(pathKey).filter((key) => !this.files.code.has(key));
    if (anew) this.files.code = new Set(code.map(pathKey));
    for (const key of added) this.files.code.add(key);
    if (added.length > 0) this.onRead();
  }

  /** What a run would ask. */
  private async targetsOf({ settings }: SuiteFile, workspace: Workspace): Promise<Pick<Listing, "targets" | "pick">> {
    const { targets: own = [] } = settings;
    const picked = this.host.pickedModels();
    if (!picked && own.length > 0) return { targets: own };
    const { parseTargetName } = await import("../../core/target-spec.js");
    const { model } = workspace.settings;
    const names = picked ?? (model === undefined ? undefined : [model]);
    if (!names) {
      const { pickDefault } = await import("../planning/pick-defaults.js");
      const pick = await pickDefault(workspace, "model", { suite: this.suite, settings });
      return { targets: [parseTargetName(pick.name, this.host.root)], pick };
    }
    const targets = names.map((name): TargetSpec => {
      try {
        return own.find((target) => target.name === name) ?? parseTargetName(name, this.host.root);
      } catch {
        return { kind: "model", name, model: name };
      }
    });
    return { targets };
  }
}

function filesOf({ settings, variants, dependencies }: SuiteFile): string[] {
  const scripts = settings.targets?.flatMap((target) => (target.kind === "function" ? [target.script.path] : []));
  return [...dependencies, ...variants.flatMap(({ cases }) => cases.flatMap(({ files }) => files)), ...(scripts ?? [])];
}

const LARGE_BYTES = 5 * 2 ** 20;
