import { statSync } from "node:fs";
import { rm } from "node:fs/promises";
import { isDeepStrictEqual } from "node:util";
import { patiently } from "../../core/busy-files.js";
import { groupBy } from "../../core/group-by.js";
import { buildLeaderboard, runsOn } from "../../core/leaderboard/build-leaderboard.js";
import type { RunHeader } from "../../core/run.js";
import type { PruneGroup, PrunePlan } from "../../report/prune-text.js";
import { pathsOf } from "../../store/names.js";
import { listRuns } from "../../store/run-headers.js";
import { lockRun } from "../../store/run-lock.js";
import { callsIn } from "../../store/stored-calls.js";
import { hasReply, turnsOf, withTries } from "../../store/stored-replies.js";
import { History, suiteKey } from "../history/history.js";
import { runsForLabels } from "../labels/labelled-replies.js";
import type { Workspace } from "../workspace.js";
import { rowsIn, type Stored, sideWork, storedAs } from "./side-work.js";

/** Finds the runs that no view needs. It changes nothing. */
export async function planPrune(workspace: Workspace): Promise<PrunePlan> {
  const all = await sortStored(workspace);
  const kept = all.filter(({ isNeeded }) => isNeeded);
  const groups = new Map<string, PruneGroup>();
  const lost = new Map<string, { group: PruneGroup; cost: number | null }>();
  for (const stored of all.filter(({ isNeeded }) => !isNeeded)) {
    const { id, suite, model, template, files } = stored;
    const key = JSON.stringify([suite, model, template]);
    const group = groups.get(key) ?? { suite, model, template, runs: [], lost: { sum: 0, known: 0, unknown: 0 } };
    groups.set(key, group);
    const sizes = files.map((path) => statSync(path, { throwIfNoEntry: false })?.size ?? 0);
    group.runs.push({ id, bytes: sizes.reduce((sum, size) => sum + size) });
    for await (const { hash, cost, paid } of repliesIn(workspace, stored)) {
      if (paid && !lost.has(hash)) lost.set(hash, { group, cost });
    }
  }
  for (const stored of kept) {
    if (lost.size > 0) for await (const { hash } of repliesIn(workspace, stored)) lost.delete(hash);
  }
  for (const { group, cost } of lost.values()) {
    group.lost[cost === null ? "unknown" : "known"]++;
    group.lost.sum += cost ?? 0;
  }
  const size = ({ runs }: PruneGroup) => runs.reduce((sum, { bytes }) => sum + bytes, 0);
  return { groups: [...groups.values()].sort((a, b) => size(b) - size(a)), kept: kept.length };
}

/** Removes the plan's runs, less any that has come to be needed while the user was reading it. Resolves to those removed. */
export async function prune(workspace: Workspace, { groups }: PrunePlan): Promise<PruneGroup["runs"]> {
  const stillOld = new Map((await sortStored(workspace)).map(({ id, isNeeded, files }) => [id, !isNeeded && files]));
  const removed: PruneGroup["runs"] = [];
  for (const run of groups.flatMap(({ runs }) => runs)) {
    const files = stillOld.get(run.id);
    const release = files && lockRun(pathsOf(workspace.resultsDir, run.id).base);
    if (!release) continue;
    try {
      for (const path of files) await patiently(() => rm(path, { force: true }));
      removed.push(run);
    } finally {
      release();
    }
  }
  return removed;
}

/** A run whose header cannot be read is not listed, and so is left alone. */
async function sortStored(workspace: Workspace): Promise<Stored[]> {
  const all = await listRuns(workspace.resultsDir);
  const needed = new Set<string>();
  for (const runs of groupBy(all, ({ suite }) => suiteKey(suite))) {
    const [{ suite }] = runs;
    for (const { id } of await new History(workspace, suite, runs).runsInUse()) needed.add(id);
    keepLeaderboard(suite, runs, needed);
    for (const id of await runsForLabels(workspace, runs, needed)) needed.add(id);
  }
  const kept = all.filter(({ id }) => needed.has(id));
  const runs = all.map((run) => storedAs(workspace, { ...run, isNeeded: needed.has(run.id) }));
  return [...runs, ...(await sideWork(workspace, kept))];
}

/** Adds the runs on one suite's leaderboard, and any more that it takes to leave its ranks and caveats as they are. */
function keepLeaderboard(suite: RunHeader["suite"], runs: RunHeader[], needed: Set<string>): void {
  const board = buildLeaderboard(runs, { suite });
  for (const id of runsOn(board)) needed.add(id);
  for (const { id } of runs.filter((run) => !needed.has(run.id))) {
    const left = runs.filter((run) => needed.has(run.id));
    if (isDeepStrictEqual(buildLeaderboard(left, { suite }).groups, board.groups)) return;
    needed.add(id);
  }
}

/** Those that reuse could take. A model's reply of unknown cost counts as paid, and one of the user's own system does not. */
async function* repliesIn({ resultsDir }: Workspace, { id, rows }: Stored) {
  let isTraced = false;
  for await (const { hash, cost } of callsIn(pathsOf(resultsDir, id).calls)) {
    isTraced = true;
    yield { hash, cost, paid: cost !== 0 };
  }
  for await (const whole of rowsIn(rows)) {
    for (const row of withTries(whole)) {
      const { request_hash, cost_usd: cost, side_calls = [] } = row;
      // A traced app's cost is that of its calls, which are counted above.
      const paid = !isTraced && (cost === null ? !whole.system_hash : cost > 0);
      if (hasReply(row)) yield { hash: request_hash, cost, paid };
      for (const { hash, cost_usd, no_reuse } of hasReply(row) ? side_calls : [...side_calls, ...turnsOf(row)]) {
        if (!no_reuse) yield { hash, cost: cost_usd, paid: cost_usd !== 0 };
      }
    }
  }
}
