import { copyFileSync, existsSync, renameSync } from "node:fs";
import { join, resolve } from "node:path";
import { patientlySync } from "../../core/busy-files.js";
import type { RunHeader } from "../../core/run.js";
import { besideSuite, folderOf, preferencesIn } from "../../store/names.js";
import { storedRun } from "../../store/read-rows.js";
import { entriesOf, idsIn, listRuns, parseHeader, writeHeader } from "../../store/run-headers.js";
import { pathKey, relativeName } from "../file-paths.js";
import type { Workspace } from "../workspace.js";
import { readFreshness } from "./freshness.js";

/**
 * Gives a test file with no runs those of a file that is gone and had mostly the same cases, and copies of its baseline
 * and labels, which a CI step may name. No event tells of a rename by Git or a shell, so it is known by its effect.
 */
export async function followRename(workspace: Workspace, suite: RunHeader["suite"]): Promise<void> {
  const { resultsDir, root, files } = workspace;
  // Where letter case is ignored, a name that differs from the disk's only in that still opens the file.
  const exists = ({ name }: RunHeader["suite"]) =>
    files.exists(resolve(root, name)) && relativeName(workspace, name) === name;
  try {
    const folders = suite.kind === "file" && exists(suite) ? await entriesOf(resultsDir) : [];
    if (folders.includes(folderOf(suite))) return;
    const formers: RunHeader[][] = [];
    for (const folder of folders) {
      const other = await suiteIn(resultsDir, folder);
      const runs = other?.kind === "file" && !exists(other) ? await listRuns(resultsDir, other) : [];
      if (runs.every(({ state }) => state !== "running") && (await hasItsCases(workspace, suite, runs)))
        formers.push(runs);
    }
    const [runs, rival] = formers;
    if (!runs?.[0] || rival) return;
    for (const folder of [resultsDir, preferencesIn(resultsDir)]) await moveRuns(folder, runs[0].suite, suite);
    for (const kept of ["baseline", "labels"] as const) {
      const [old, wanted] = [besideSuite(workspace, runs[0].suite, kept), besideSuite(workspace, suite, kept)];
      if (existsSync(old) && !existsSync(wanted)) patientlySync(() => copyFileSync(old, wanted));
    }
  } catch {}
}

async function moveRuns(resultsDir: string, former: RunHeader["suite"], suite: RunHeader["suite"]): Promise<void> {
  const [from, to] = [folderOf(former), folderOf(suite)];
  const headers = (await listRuns(resultsDir, former)).map(({ id }) => parseHeader(resultsDir, id));
  if (headers.length === 0 || existsSync(join(resultsDir, to))) return;
  patientlySync(() => renameSync(join(resultsDir, from), join(resultsDir, to)));
  for (const header of headers) writeHeader(resultsDir, { ...header, suite, id: to + header.id.slice(from.length) });
}

async function hasItsCases(workspace: Workspace, suite: RunHeader["suite"], runs: RunHeader[]): Promise<boolean> {
  const run = runs.find(({ scope, state }) => scope.kind === "full" && state === "complete") ?? runs[0];
  if (!run) return false;
  if (pathKey(run.suite.name) === pathKey(suite.name)) return true;
  const file = await readFreshness(workspace, suite.name);
  let lead = 0;
  for await (const row of storedRun(workspace.resultsDir, run).rows()) {
    // A suite that the library was given in code never had a file.
    if (!row.setup && !row.settings_hash) return false;
    lead += file.hashesOf(row)?.case_hash === row.case_hash ? 1 : -1;
  }
  return lead > 0;
}

async function suiteIn(resultsDir: string, folder: string): Promise<RunHeader["suite"] | undefined> {
  for (const id of SUITES.has(folder) ? [] : await idsIn(resultsDir, folder)) {
    try {
      const { suite } = parseHeader(resultsDir, id);
      if (folderOf(suite) === folder) return SUITES.set(folder, suite).get(folder);
    } catch {}
  }
  return SUITES.get(folder);
}

/** A folder is named after its suite, so the answer holds for good. */
const SUITES = new Map<string, RunHeader["suite"]>();
