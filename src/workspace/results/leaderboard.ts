import { isAbsolute } from "node:path";
import { isWaiting } from "../../core/browse/causes.js";
import { messageOf, UsageError } from "../../core/errors.js";
import { hashOf } from "../../core/hash.js";
import { buildLeaderboard, type LeaderboardOptions, runsOn } from "../../core/leaderboard/build-leaderboard.js";
import type { CaseScores } from "../../core/leaderboard/cheapest.js";
import type { Cheapest, Leaderboard, LeaderboardRow } from "../../core/leaderboard/leaderboard.js";
import { isTransportError } from "../../core/result.js";
import type { RunHeader, StreamedRun } from "../../core/run.js";
import type { Summary } from "../../core/summary.js";
import { pathsOf } from "../../store/names.js";
import { recounted, storedRun } from "../../store/read-rows.js";
import { listRuns, readHeader } from "../../store/run-headers.js";
import {
  benchmarkNamed,
  findBenchmarks,
  knownSubjects,
  refuseUnknown,
  subjectNamed,
} from "../benchmarks/find-benchmarks.js";
import { fileCache } from "../disk-files.js";
import { followRename } from "../history/renamed-file.js";
import type { Workspace } from "../workspace.js";
import { FOREIGN, listForeignRuns, openForeignRun } from "./foreign-runs.js";

export interface LoadOptions extends LeaderboardOptions {
  all?: boolean;
  /** The most rows in each group. */
  topN?: number;
  /** From the runs' headers alone, and so without `cheapest`, which takes their rows. */
  quick?: boolean;
}

/** One suite's leaderboard, or the one across benchmarks when `all` is set or no suite is named. */
export async function loadLeaderboard(workspace: Workspace, options: LoadOptions = {}): Promise<Leaderboard> {
  const asked = options.all ? undefined : options.suite;
  const benchmarks = asked?.kind === "benchmark" ? await findBenchmarks(workspace) : [];
  const benchmark = asked && benchmarkNamed(benchmarks, asked.name);
  const suite = asked && { ...asked, name: benchmark?.id ?? asked.name };
  const notes: string[] = [];
  const runs = await listAllRuns(workspace, suite, (message) => notes.push(message));

  // Results may outlive their benchmark's folder, or come from one that the library defined.
  if (suite?.kind === "benchmark" && !benchmark && runs.length + notes.length === 0) {
    const stored = (await listAllRuns(workspace)).flatMap(({ suite }) =>
      suite.kind === "benchmark" ? suite.name : [],
    );
    refuseUnknown("benchmark", suite.name, [...new Set([...benchmarks.map(({ id }) => id), ...stored])]);
  }
  const inRuns = runs.flatMap(({ summary }) => Object.keys(summary.subjects));
  const known = [...new Set([...inRuns, ...(benchmark ? knownSubjects(benchmark) : [])])];
  const subjects = options.subjects?.map((name) => subjectNamed(known, name) ?? refuseUnknown("subject", name, known));
  const asking = { ...options, suite, subjects };
  const leaderboard = buildLeaderboard(await withPrompts(workspace, runs, asking), asking);
  for (const group of leaderboard.groups) {
    const ranked = group.rows.filter(({ rank }) => rank !== null);
    group.rows = group.rows.slice(0, options.topN);
    if (options.quick || ranked.length < 2) continue;
    await cheapestOf(workspace, ranked).then(
      (cheapest) => Object.assign(group, { cheapest }),
      (thrown) => notes.push(`The models cannot be compared case by case: ${messageOf(thrown)}`),
    );
  }
  return { ...leaderboard, notes: [...leaderboard.notes, ...notes] };
}

async function cheapestOf(workspace: Workspace, ranked: LeaderboardRow[]): Promise<Cheapest> {
  const { findCheapest } = await import("../../core/leaderboard/cheapest.js");
  const { maxDrop } = workspace.settings;
  const rows = ranked.toSorted((a, b) => (a.label < b.label ? -1 : 1));
  const use = hashOf([maxDrop, rows.map(({ cells, tied_with, ...figures }) => figures)]);
  return answers(workspace.resultsDir, use, () => findCheapest(rows, maxDrop, (row) => scoresOf(workspace, row)));
}

const answers = fileCache<Cheapest>();

/** A case's score is the mean of its repeats. */
async function scoresOf(workspace: Workspace, { runs }: LeaderboardRow): Promise<CaseScores> {
  const scores: CaseScores = new Map();
  for (const { id, subjects } of runs) {
    const { header, rows } = await openRun(workspace, id);
    const cases = scores.get(header.suite.name) ?? new Map<string, number | null>();
    scores.set(header.suite.name, cases);
    const counts = new Map<string, number>();
    for await (const row of rows()) {
      if (subjects && !subjects.includes(row.subject ?? "")) continue;
      // Other tools' files may have no ids, or their questions in another order.
      const key = `${row.subject} ${header.source ? row.case_hash : row.question_id}`;
      const [mean = 0, count] = [cases.get(key), (counts.get(key) ?? 0) + 1];
      const isLost = mean === null || isTransportError(row.error) || isWaiting(row);
      cases.set(key, isLost ? null : mean + (row.score - mean) / count);
      counts.set(key, count);
    }
  }
  return scores;
}

/** Our runs in their own order, and then other tools', which have a `source` and only a date to go by. Newest first. */
export async function listAllRuns(
  workspace: Workspace,
  suite?: RunHeader["suite"],
  onUnreadable: (message: string) => void = () => {},
): Promise<RunHeader[]> {
  if (suite) await followRename(workspace, suite);
  const own = await listRuns(workspace.resultsDir, suite, onUnreadable);
  const foreign = suite?.kind === "file" ? [] : await listForeignRuns(workspace, suite?.name, onUnreadable);
  return [...own, ...foreign.sort((a, b) => Date.parse(b.started_at) - Date.parse(a.started_at))];
}

/** A run of either kind, by the id in its header. */
export async function openRun(workspace: Workspace, id: string): Promise<StreamedRun> {
  if (id.startsWith(FOREIGN)) return openForeignRun(workspace, id);
  if (isAbsolute(id) || id.split(/[/\\]/).includes("..")) throw new UsageError(`${id} is not in the results folder.`);
  return storedRun(workspace.resultsDir, await readHeader(workspace.resultsDir, id));
}

/**
 * A header of version 0.1 does not say which prompts its run had, and its rows do. They are read only for runs that are
 * on the board beside another command's.
 */
async function withPrompts({ resultsDir }: Workspace, runs: RunHeader[], options: LeaderboardOptions) {
  const lacks = ({ source, summary }: RunHeader) => !source && summary.total > 0 && summary.prompts_hash === undefined;
  if (!runs.some(lacks)) return runs;
  const shown = runsOn(buildLeaderboard(runs, options));
  const rivals = runs.filter(({ id, source }) => shown.has(id) && !source);
  const filled = new Map<RunHeader, RunHeader>();
  for (const run of rivals.filter(lacks)) {
    if (!rivals.some(({ suite, started_at }) => suite.name === run.suite.name && started_at !== run.started_at))
      continue;
    const recount = async () => (await recounted(storedRun(resultsDir, run))).summary;
    // Damaged rows leave the prompts unknown, and the header's figures as good as they were.
    const summary = await summaries(pathsOf(resultsDir, run.id).rows, "", recount).catch(() => run.summary);
    filled.set(run, { ...run, summary });
  }
  return runs.map((run) => filled.get(run) ?? run);
}

const summaries = fileCache<Summary>();
