import { isAbsolute } from "node:path";
import { UsageError } from "../core/errors.js";
import { buildLeaderboard, type LeaderboardOptions } from "../core/leaderboard/build-leaderboard.js";
import type { Leaderboard } from "../core/leaderboard/leaderboard.js";
import type { RunHeader, StreamedRun } from "../core/run.js";
import { listRuns, readHeader } from "../store/run-headers.js";
import { storedRun } from "../store/stored-run.js";
import {
  benchmarkNamed,
  findBenchmarks,
  knownSubjects,
  subjectNamed,
  unknownName,
} from "./benchmarks/find-benchmarks.js";
import { FOREIGN, listForeignRuns, openForeignRun } from "./foreign-runs.js";
import type { Workspace } from "./workspace.js";

/** One suite's leaderboard, or the one across benchmarks when `all` is set or no suite is named. */
export async function loadLeaderboard(
  workspace: Workspace,
  options: LeaderboardOptions & { all?: boolean } = {},
): Promise<Leaderboard> {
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
    throw unknownName("benchmark", suite.name, [...new Set([...benchmarks.map(({ id }) => id), ...stored])]);
  }
  const subjects = options.subjects?.map((name) => {
    const inRuns = runs.flatMap(({ summary }) => Object.keys(summary.subjects));
    const known = [...new Set([...inRuns, ...(benchmark ? knownSubjects(benchmark) : [])])];
    const subject = subjectNamed(known, name);
    if (subject === undefined) throw unknownName("subject", name, known);
    return subject;
  });
  const leaderboard = buildLeaderboard(runs, { ...options, suite, subjects });
  return { ...leaderboard, notes: [...leaderboard.notes, ...notes] };
}

/** Our runs and other tools', newest first. The latter have a `source`. */
export async function listAllRuns(
  workspace: Workspace,
  suite?: RunHeader["suite"],
  onUnreadable: (message: string) => void = () => {},
): Promise<RunHeader[]> {
  const own = await listRuns(workspace.resultsDir, suite, onUnreadable);
  const foreign = suite?.kind === "file" ? [] : await listForeignRuns(workspace, suite?.name, onUnreadable);
  return [...own, ...foreign].sort((a, b) => Date.parse(b.started_at) - Date.parse(a.started_at));
}

/** A run of either kind, by the id in its header. */
export async function openRun(workspace: Workspace, id: string): Promise<StreamedRun> {
  if (id.startsWith(FOREIGN)) return openForeignRun(workspace, id);
  if (isAbsolute(id) || id.split(/[/\\]/).includes("..")) throw new UsageError(`${id} is not in the results folder.`);
  return storedRun(workspace.resultsDir, await readHeader(workspace.resultsDir, id));
}
