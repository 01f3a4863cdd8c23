import { randomUUID } from "node:crypto";
import { existsSync } from "node:fs";
import { assignColumns, columnKey, entrantLabel } from "../../core/browse/columns.js";
import { UsageError } from "../../core/errors.js";
import { baselineFor } from "../../core/gate/pairing.js";
import { isOwnRow, type Run, type RunHeader, type StreamedRun, startedTogether, streamed } from "../../core/run.js";
import { formatCount, plural } from "../../core/wording.js";
import type { Overview, RunList, Source } from "../../report/viewer-messages.js";
import { besideSuite } from "../../store/names.js";
import { storedRun } from "../../store/read-rows.js";
import { fileCache } from "../disk-files.js";
import { relativeName } from "../file-paths.js";
import { type ResultSource, resultSources } from "../history/current-results.js";
import { History } from "../history/history.js";
import { openRun } from "../results/leaderboard.js";
import { loadRuns } from "../results/load-runs.js";
import type { Workspace } from "../workspace.js";

/** The results folder as it was last listed. */
export interface RunIndex {
  workspace: Workspace;
  histories: History[];
  /** The runs of them all. */
  headers: RunHeader[];
  problems: string[];
  /** Runs of this window that may have no file, because they have no result. */
  unstored: RunHeader[];
  /** Runs that another process is making. */
  elsewhere: RunHeader[];
  /** How long the listing took, which grows with the rows of unfinished runs. */
  listingMs: number;
}

/** The runs that a list is made of, before any row is read. */
export interface Choice extends Pick<Overview, "columns" | "entrants" | "notes"> {
  parts: ChosenRun[];
}

export interface ChosenRun {
  run: StreamedRun;
  column: number;
  subjects?: string[];
  counts?: ResultSource["counts"];
}

export async function chooseRuns(index: RunIndex, source: Source): Promise<Choice> {
  switch (source.kind) {
    case "runs": {
      const runs = source.runIds.map((id) => unstoredRun(index, id) ?? listedRun(index, id));
      const { labels, columnOf } = assignColumns(runs.map(({ header }) => header));
      return { columns: labels, parts: runs.map((run, at) => ({ run, column: columnOf[at] as number })), notes: [] };
    }
    case "figure": {
      const parts: ChosenRun[] = [];
      for (const { id, subjects } of source.parts) {
        parts.push({ run: await openRun(index.workspace, id), column: 0, subjects });
      }
      const { model, source: tool } = (parts[0] as ChosenRun).run.header;
      return { columns: [model], parts, notes: tool ? [`These results were written by ${tool}.`] : [] };
    }
    case "compare": {
      const side = (id: string, other: string) =>
        id === "baseline" ? baselineRun(index, listedRun(index, other).header) : listedRun(index, id);
      const baseline = await side(source.baseline, source.candidate);
      const { run, notes } = await asGated(index, await side(source.candidate, source.baseline));
      return {
        columns: ["Baseline", "Candidate"],
        parts: [baseline, run].map((run, column) => ({ run, column })),
        notes,
      };
    }
    case "latest":
      return chooseLatest(
        historyOf(index, source.suite) ?? new History(index.workspace, source.suite, []),
        source.entrants,
      );
  }
}

/** A model's current run is compared as the gate would take it, and an earlier one as it was. */
export async function asGated(index: RunIndex, run: StreamedRun): Promise<{ run: StreamedRun; notes: string[] }> {
  const { header } = run;
  const history = historyOf(index, header.suite);
  if (!history?.isCurrent(header) || history.sourcesSince(header).length === 0) return { run, notes: [] };
  const now = await history.withLaterResults(header);
  const again = new Set(now.results.filter((row) => !isOwnRow(header, row)).map((row) => row.question_id));
  const notes =
    again.size > 0 ? [`The candidate has the newer results of ${plural(again.size, "case")} run again since.`] : [];
  return { run: streamed(now), notes };
}

/** Of each other model and prompt, the run that was started with this one, or else its current run. */
export function rivalsOf(index: RunIndex, run: RunHeader): StreamedRun[] {
  const columns = [...(historyOf(index, run.suite)?.columns() ?? [])].filter(([key]) => key !== columnKey(run));
  return columns.flatMap(([, own]) => {
    const together = own.runs.find((other) => other.scope.kind === run.scope.kind && startedTogether(other, run));
    const rival = together ?? own.currentRuns()[0];
    return rival ? own.rowsOf(rival) : [];
  });
}

/** An id from the page is only ever looked up among the runs that are there; it never becomes a path by itself. */
export function listedRun({ workspace, headers }: RunIndex, id: string): StreamedRun {
  const header = headers.find((run) => run.id === id);
  if (!header) throw new UsageError(`There is no run ${id} in ${workspace.resultsDir}. It may have been deleted.`);
  return storedRun(workspace.resultsDir, header);
}

function unstoredRun({ headers, unstored }: RunIndex, id: string): StreamedRun | undefined {
  const header = headers.some((run) => run.id === id) ? undefined : unstored.find((run) => run.id === id);
  return header && { header, rows: () => [] };
}

/** Nothing, for a suite with no runs: only a run's own header may name the file to read, never the page. */
export function historyOf({ histories }: RunIndex, suite: RunHeader["suite"]): History | undefined {
  return histories.find((history) => sameSuite(history.suite, suite));
}

export function sameSuite(a: RunHeader["suite"], b: RunHeader["suite"]): boolean {
  return a.kind === b.kind && a.name === b.name;
}

const MOST_AT_FIRST = 8;

function chooseLatest(history: History, wanted?: string[]): Choice {
  const all = [...history.columns()]
    .map(([key, own]) => ({ key, own, label: entrantLabel(own.runs.at(-1) as RunHeader, history.runs) }))
    .sort((a, b) => a.label.localeCompare(b.label));
  const newest = [history.runs[0], history.lastRun];
  const isRecent = (header: RunHeader) => newest.some((run) => run && startedTogether(run, header));
  const picked = all.filter(({ key }) => wanted?.includes(key));
  const shown = picked.length > 0 ? picked : all.filter(({ own }) => own.runs.some(isRecent)).slice(0, MOST_AT_FIRST);
  const notes = new Set<string>();
  const parts = shown.flatMap(({ own, label }, column) => {
    const sources = resultSources(own.runs).reverse();
    const why = sources.length > 1 && own.lastRun && whyEndedEarly(own.lastRun, label);
    if (why) notes.add(`${why} Cases that it did not reach show earlier results.`);
    return sources.map(({ run, counts }) => ({ run: own.rowsOf(run), column, counts }));
  });
  const entrants = all.map((one) => ({ key: one.key, label: one.label, shown: shown.includes(one) }));
  return { columns: shown.map(({ label }) => label), parts, entrants, notes: [...notes] };
}

function whyEndedEarly({ scope, state, summary, planned }: RunHeader, label: string): string | undefined {
  if (scope.kind === "race" && state !== "running") return "The last run was a race, which ends early.";
  if (state !== "stopped" && state !== "interrupted") return undefined;
  return `The last run of ${label} was cut short at ${formatCount(summary.total)} of ${plural(planned, "result")}.`;
}

/** The baseline that a stored run is compared with. Only a run's own header may name the file, never the page. */
async function baselineRun(index: RunIndex, run: RunHeader): Promise<StreamedRun> {
  const path = besideSuite(index.workspace, run.suite, "baseline");
  const beside = historyOf(index, run.suite)?.runsBeside(run);
  const baseline = existsSync(path) && baselineFor(run, await readBaselines(path), beside);
  if (!baseline) throw new UsageError(`${run.model} has no baseline. Choose a run, and Set as Baseline.`);
  return streamed(baseline);
}

/** What the page is told of the baseline of the suite that these runs are of. */
export async function describeBaseline(workspace: Workspace, [run]: RunHeader[]): Promise<RunList["baseline"]> {
  const path = run && besideSuite(workspace, run.suite, "baseline");
  if (!path || !existsSync(path)) return null;
  // A damaged file must not hide the runs. Comparing with it says what is wrong.
  const runs = await readBaselines(path).catch(() => []);
  return {
    path: relativeName(workspace, path),
    runs: runs.map(({ model, template, started_at }) => ({ model, template, started_at })),
  };
}

const baselines = fileCache<Run[]>();

/** Each reading of the file gets new ids, by which an open comparison can tell that it has changed. */
function readBaselines(path: string): Promise<Run[]> {
  return baselines(path, "", async () => (await loadRuns(path)).map((run) => ({ ...run, id: randomUUID() })));
}
