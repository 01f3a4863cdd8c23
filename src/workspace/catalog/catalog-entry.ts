import type { Result } from "../../core/result.js";
import type { RunHeader } from "../../core/run.js";
import type { TargetSpec } from "../../core/target-spec.js";
import type { SuiteFile } from "../../formats/suite-file.js";
import { currentSystems, type KnownSystems } from "../current-systems.js";
import type { Estimate } from "../estimate.js";
import type { Workspace } from "../workspace.js";
import { linkedFiles, weightOf } from "./file-weight.js";
import { Listing } from "./listing.js";
import { type Outcome, type Outcomes, toOutcome } from "./outcomes.js";
import { pathKey } from "./paths.js";
import type { KnownRuns } from "./stored-outcomes.js";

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

export type Change = "text" | "code" | "results" | "settings";

/** One test file. Each part is read when first asked for and kept until it is told to forget. */
export class CatalogEntry {
  /** The rows that each running case still waits for. */
  readonly pending = new Map<string, number>();
  /** The newest finished read, which may be out of date. */
  lastRead?: SuiteFile;
  /** The other files that it was last seen to draw on, by `pathKey`: cases, prompts and scripts; and its systems' code. */
  readonly files = { text: new Set<string>(), code: new Set<string>() };
  private file?: Promise<SuiteFile>;
  private outcomes?: Promise<Outcomes>;
  private listing?: Promise<Listing>;
  private estimate?: Promise<Estimate | undefined>;
  private held?: Outcomes;
  private readonly runs: KnownRuns = new Map();
  private arrivedMeanwhile: Outcome[] = [];

  constructor(
    readonly path: string,
    readonly suite: RunHeader["suite"],
    private readonly host: CatalogHost,
    private readonly systems: KnownSystems,
    private readonly onRead: () => void,
  ) {}

  /** The file without its results. Runs none of the user's code. */
  read(): Promise<SuiteFile> {
    this.file ??= this.readFile();
    return this.file;
  }

  list(): Promise<Listing> {
    this.outcomes ??= this.readOutcomes();
    this.listing ??= Promise.all([this.read(), this.outcomes]).then((both) => this.makeListing(...both));
    return this.listing;
  }

  /** Whether to read it unasked. One with very many cases, its own or linked, waits until it is opened or expanded. */
  get isAtHand(): boolean {
    return this.lastRead !== undefined || weightOf([this.path, ...linkedFiles(this.path)]) < LARGE_BYTES;
  }

  /** Told without reading any cases. */
  mayLinkTo(path: string): boolean {
    const key = pathKey(path);
    return this.files.text.has(key) || linkedFiles(this.path).some((linked) => pathKey(linked) === key);
  }

  /** What running every case would buy; nothing, when the file cannot run. */
  price(): Promise<Estimate | undefined> {
    this.estimate ??= this.read()
      .then(async (file) => {
        const [{ planRun }, { estimatePlan }] = await Promise.all([import("../plan-run.js"), import("../estimate.js")]);
        const request = { files: [file], models: this.host.pickedModels() };
        const plan = await planRun(await this.host.workspace(), request, { listedOnly: true });
        return estimatePlan(plan).finally(plan.close);
      })
      .catch(() => undefined);
    return this.estimate;
  }

  /** A run shows how long the replies really are. */
  forgetPrice(): void {
    this.estimate = undefined;
  }

  forget(what: Change): void {
    if (what === "text") this.file = undefined;
    if (what === "results") this.outcomes = this.held = undefined;
    this.listing = this.estimate = undefined;
  }

  /** Takes a row from a run in this process, without waiting for the disk. */
  record(runId: string, row: Result): void {
    const outcome = toOutcome(runId, row);
    if (this.held) this.held.add(outcome);
    else if (this.outcomes) this.arrivedMeanwhile.push(outcome);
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

  private async readOutcomes(): Promise<Outcomes> {
    const { storedOutcomes } = await import("./stored-outcomes.js");
    const reading = this.outcomes;
    const { resultsDir } = await this.host.workspace();
    const outcomes = await storedOutcomes(resultsDir, this.suite, this.runs, (thrown) =>
      this.host.log(`Results of ${this.suite.name} cannot be read: ${String(thrown)}`),
    );
    if (this.outcomes === reading) {
      for (const outcome of this.arrivedMeanwhile.splice(0)) outcomes.add(outcome);
      this.held = outcomes;
    }
    return outcomes;
  }

  private async makeListing(file: SuiteFile, outcomes: Outcomes): Promise<Listing> {
    const workspace = await this.host.workspace();
    const targets = await this.targetsOf(file, workspace);
    const systems = await currentSystems(workspace, [...(file.settings.targets ?? []), ...targets], this.systems);
    const code = [...systems.values()].flatMap(({ files }) => files.map(pathKey));
    const grew = code.some((key) => !this.files.code.has(key));
    this.files.code = new Set(code);
    if (grew) this.onRead();
    const versions = [...systems].map(
      ([name, system]) => [name, system.files.some(this.host.isUnsaved) ? "unsaved" : system.hash] as const,
    );
    return new Listing(file, targets, outcomes, new Map(versions));
  }

  /** What a run would ask. */
  private async targetsOf({ settings: { targets: own = [] } }: SuiteFile, { settings }: Workspace) {
    const picked = this.host.pickedModels();
    if (!picked && own.length > 0) return own;
    const { parseTargetName } = await import("../../core/target-name.js");
    return (picked ?? [settings.model]).map((name): TargetSpec => {
      try {
        return own.find((target) => target.name === name) ?? parseTargetName(name, this.host.root);
      } catch {
        return { kind: "model", name, model: name };
      }
    });
  }
}

function filesOf({ settings, variants, dependencies }: SuiteFile): string[] {
  const scripts = settings.targets?.flatMap((target) => (target.kind === "function" ? [target.script.path] : []));
  return [...dependencies, ...variants.flatMap(({ cases }) => cases.flatMap(({ files }) => files)), ...(scripts ?? [])];
}

const LARGE_BYTES = 5 * 2 ** 20;
