import { existsSync } from "node:fs";
import { mkdir } from "node:fs/promises";
import { dirname, resolve } from "node:path";
import writeFileAtomic from "write-file-atomic";
import { entrantKey, sameEntrant } from "../../core/browse/columns.js";
import { patiently } from "../../core/busy-files.js";
import { messageOf, UsageError } from "../../core/errors.js";
import { baselineLabel } from "../../core/gate/pairing.js";
import { baselineFaults } from "../../core/gate/reasons.js";
import { collect, isMeasurement, type Run, type RunHeader, type StreamedRun, streamed } from "../../core/run.js";
import { describeTotals } from "../../core/wording.js";
import { besideSuite } from "../../store/names.js";
import { baselineText, isBaselineText, namesOthers, replacing } from "../results/baseline-file.js";
import { findRuns, type RunChoice } from "../results/find-run.js";
import { loadRuns } from "../results/load-runs.js";
import type { Workspace } from "../workspace.js";
import { gateRule } from "./gate-rule.js";

/**
 * Saves what a command names. All of a test file's runs make its whole baseline, so a model that has neither a current
 * run nor a place in the file is dropped; with a `choice`, or from any other file, the other models stay.
 */
export async function setBaselines(
  workspace: Workspace,
  name: string,
  choice: RunChoice = {},
  path?: string,
  mayReplace?: MayReplace,
) {
  const { latest, earlier, ofTestFile } = await findRuns(workspace, name, choice);
  // An earlier trial that was cut short, or was only a sample, must neither block the rest nor replace a whole run.
  const fit = earlier.filter((run) => run.scope.kind === "full" && baselineFaults(run).length === 0);
  const keeps = async (other: RunHeader) =>
    earlier.some((run) => sameEntrant(run, other)) || isInFile(workspace, latest, other);
  const runs = [...latest, ...fit].map(streamed);
  const whole = ofTestFile && !(choice.model ?? choice.template);
  const baseline = await saveBaseline(workspace, runs, { path, mayReplace, keeps: whole ? keeps : undefined });
  return { ...baseline, said: describeSaved(baseline) };
}

export interface SavedBaseline {
  /** Absolute. */
  path: string;
  /** None, when the user would not have the old baseline replaced. */
  saved: RunHeader[];
  /** The file's other models and prompts. */
  kept: RunHeader[];
  removed: RunHeader[];
}

/** Asks the user. `lost` are the runs that the file would no longer have; none, if it cannot be read. */
export type MayReplace = (change: { path: string; lost: RunHeader[]; runs: RunHeader[] }) => Promise<boolean>;

/**
 * Makes each run the baseline of its model and prompt. Nothing is written unless the gate could use them all. `keeps`
 * chooses which of the file's other models and prompts stay in it; all do, without it.
 */
export async function saveBaseline(
  workspace: Workspace,
  given: StreamedRun[],
  {
    path,
    keeps,
    mayReplace,
  }: { path?: string; keeps?(other: RunHeader): Promise<boolean>; mayReplace?: MayReplace } = {},
): Promise<SavedBaseline> {
  const runs = await Promise.all(given.map(collect));
  const [first] = runs;
  if (!first) throw new UsageError("There is no run to save.");
  for (const run of runs) refuseUnfit(run, runs);

  const file = path === undefined ? besideSuite(workspace, first.suite, "baseline") : resolve(workspace.root, path);
  const before = await savedIn(workspace, file, runs, keeps !== undefined);
  const others = before.filter((old) => !runs.some((run) => sameEntrant(run, old)));
  const removed: Run[] = [];
  for (const old of others) if (keeps && !(await keeps(old))) removed.push(old);
  const rule = await gateRule(workspace, first.suite).catch(() => ({}));
  // Each stays in its place.
  const stays = before.flatMap((old) => {
    const run = runs.find((one) => sameEntrant(one, old)) ?? old;
    // The editor marks the run that has the baseline's date, so there the date moves even if no result has.
    const date = mayReplace && { started_at: run.started_at };
    return removed.includes(old) ? [] : { ...replacing(old, run, rule), ...date };
  });
  const added = runs.filter((run) => !before.some((old) => sameEntrant(run, old)));
  added.sort((a, b) => (entrantKey(a) < entrantKey(b) ? -1 : 1));
  const isKept = (old: Run) =>
    stays.some((run) => sameEntrant(run, old) && baselineText([run]) === baselineText([old]));
  const lost = mayReplace ? before.filter((old) => !isKept(old)) : [];
  const isDamaged = before.length === 0 && existsSync(file);
  if (mayReplace && (lost.length > 0 || isDamaged) && !(await mayReplace({ path: file, lost, runs }))) {
    return { path: file, saved: [], kept: before, removed: [] };
  }
  try {
    await mkdir(dirname(file), { recursive: true });
    await patiently(() => writeFileAtomic(file, baselineText([...stays, ...added])));
  } catch (thrown) {
    throw new UsageError(`${file} cannot be written: ${messageOf(thrown)}`);
  }
  return { path: file, saved: runs, kept: others.filter((old) => !removed.includes(old)), removed };
}

/** A phrase for each run that was saved, and sentences on the file's other models. */
function describeSaved({ saved, kept, removed }: SavedBaseline): { saved: string[]; others: string[] } {
  const label = (run: RunHeader) => baselineLabel(run, [...saved, ...kept, ...removed]);
  const part = ({ scope: { kind } }: RunHeader) => (kind === "full" ? "" : `, a ${kind} of the suite`);
  const list = (title: string, runs: RunHeader[]) =>
    runs.length > 0 ? [`${title}: ${runs.map(label).join(", ")}.`] : [];
  return {
    saved: saved.map((run) => `${label(run)}, ${describeTotals(run.summary)}${part(run)}`),
    others: [...list("Kept as they were", kept), ...list("Removed, for lack of a current run", removed)],
  };
}

/** Whether running the test file as it is would run this model and prompt. */
async function isInFile(workspace: Workspace, latest: RunHeader[], { model, template }: RunHeader): Promise<boolean> {
  const { suite } = latest[0] as RunHeader;
  const { streamSuiteFile } = await import("../../formats/read-suite-file.js");
  const { namesOf } = await import("../history/setup.js");
  const { settings, variants } = await streamSuiteFile(resolve(workspace.root, suite.name), workspace.files);
  const names = namesOf(workspace, settings);
  // A file with no models of its own has one default at a time.
  const replaced = !settings.targets?.length && latest.some((run) => run.model !== model && names.includes(run.model));
  return names.includes(model) && !replaced && variants.some(({ label }) => label === template);
}

function refuseUnfit(run: Run, all: Run[]): void {
  if (!isMeasurement(run) || run.results.length === 0) {
    throw new UsageError("A baseline needs a run of the whole suite, not single cases or a race.");
  }
  const name = baselineLabel(run, all);
  if (all.some((other) => other !== run && (other.suite.name !== run.suite.name || sameEntrant(other, run)))) {
    throw new UsageError("A baseline holds one run of each model and prompt of one suite. Name a run's own file.");
  }
  const [fault] = baselineFaults(run, `${all.length > 1 ? `The run of ${name}` : "This run"} cannot be a baseline: it`);
  if (fault) throw new UsageError(all.length > 1 ? `${fault} Or save the others one by one.` : fault);
}

/** A damaged baseline is mended by saving it again, unless that would lose a model which was to be left alone. */
async function savedIn({ files }: Workspace, file: string, runs: Run[], whole: boolean): Promise<Run[]> {
  const text = existsSync(file) ? files.read(file) : "";
  if (text === "") return [];
  if (!isBaselineText(text)) {
    throw new UsageError(`${file} is not a baseline, so it was left as it is. Choose another path.`);
  }
  try {
    return await loadRuns(file);
  } catch (thrown) {
    if (whole || !namesOthers(text, runs)) return [];
    throw new UsageError(
      `${messageOf(thrown)}\nIt holds other models or prompts too. Mend it, or save them all again.`,
    );
  }
}
