import { basename, join } from "node:path";
import { groupBy } from "../../core/group-by.js";
import type { Result } from "../../core/result.js";
import { labelKey } from "../../core/review.js";
import type { RunHeader } from "../../core/run.js";
import { shouldYield, yieldToEventLoop } from "../../core/time-slice.js";
import { filesOf, folderOf, judgingOf, pathsOf, preferencesIn } from "../../store/names.js";
import { allRows } from "../../store/read-rows.js";
import { entriesOf, listRuns } from "../../store/run-headers.js";
import { FilesRead } from "../history/current-code.js";
import { readFreshness } from "../history/freshness.js";
import { suiteKey } from "../history/history.js";
import { readLabels } from "../labels/suite-labels.js";
import type { Judged } from "../running/prefer.js";
import type { Workspace } from "../workspace.js";

/** What pruning keeps or removes whole. Its `id` is its path in the results folder, with no ending. */
export interface Stored extends Pick<RunHeader, "id" | "suite" | "model" | "template"> {
  rows: string;
  files: string[];
  isNeeded: boolean;
}

/**
 * What `judge`, `prefer`, `optimize` and `generate` have stored. Each is needed while what it was bought about is still
 * there: a label, a reply in a run that is `kept`, a test file's prompt, or cases that are yet to be written.
 */
export async function sideWork(workspace: Workspace, kept: RunHeader[]): Promise<Stored[]> {
  const found: Stored[] = [];
  const preferences = await listRuns(preferencesIn(workspace.resultsDir));
  for (const [{ suite }] of groupBy([...kept, ...preferences], ({ suite }) => suiteKey(suite))) {
    const isOwn = (run: RunHeader) => suiteKey(run.suite) === suiteKey(suite);
    const { resultsDir, suite: raters } = judgingOf(workspace.resultsDir, suite);
    const [tried, preferred] = [await listRuns(resultsDir, raters), preferences.filter(isOwn)];
    if (tried.length + preferred.length === 0) continue;
    const replies = await repliesOf(workspace, kept.filter(isOwn));
    found.push(...(await sortRaters(workspace, suite, tried, replies)));
    found.push(...(await sortPreferences(workspace, preferred, replies)));
  }
  for (const folder of await entriesOf(workspace.resultsDir))
    found.push(...(await sortTrials(workspace, folder, kept)));
  return found;
}

export function storedAs({ resultsDir }: Workspace, run: Omit<Stored, "rows" | "files">): Stored {
  const { id, suite, model, template, isNeeded } = run;
  return { id, suite, model, template, isNeeded, rows: pathsOf(resultsDir, id).rows, files: filesOf(resultsDir, id) };
}

export async function* rowsIn(path: string): AsyncGenerator<Result> {
  for await (const { row } of allRows(path)) {
    if (shouldYield()) await yieldToEventLoop();
    yield row;
  }
}

/** By case. */
type Replies = Map<string, Set<string>>;

async function repliesOf({ resultsDir }: Workspace, runs: RunHeader[]): Promise<Replies> {
  const replies: Replies = new Map();
  for (const { id } of runs) {
    for await (const { question_id, model_answer } of rowsIn(pathsOf(resultsDir, id).rows))
      replies.set(question_id, (replies.get(question_id) ?? new Set<string>()).add(model_answer));
  }
  return replies;
}

async function sortRaters(workspace: Workspace, suite: Stored["suite"], runs: RunHeader[], replies: Replies) {
  const labels = new Set(readLabels(workspace, suite).map(labelKey));
  const texts = new Set([...replies.values()].flatMap((own) => [...own]));
  const found: Stored[] = [];
  for (const run of runs) {
    // It has no lock, and one with no row may be about to get its first.
    const stored = storedAs(workspace, { ...run, suite, id: `${folderOf(suite)}/${run.id}`, isNeeded: true });
    for await (const { question_id, model_answer } of rowsIn(stored.rows)) {
      stored.isNeeded = labels.has(question_id) || texts.has(model_answer);
      if (stored.isNeeded) break;
    }
    found.push(stored);
  }
  return found;
}

/** `runs` are one suite's, newest first. A verdict that was reused is stored again, so the newest copy is enough. */
async function sortPreferences(workspace: Workspace, runs: (RunHeader & Partial<Judged>)[], replies: Replies) {
  // Either side may be a file from elsewhere. Where the suite has no run, nothing shows that one is gone.
  const stands = ({ question_id, model_answer: both }: Result) =>
    replies.size === 0 || [...(replies.get(question_id) ?? [])].some((candidate) => both.endsWith(candidate));
  const held = new Set<string | undefined>();
  const found: Stored[] = [];
  for (const run of runs) {
    const id = `${basename(preferencesIn(workspace.resultsDir))}/${run.id}`;
    const stored = storedAs(workspace, { ...run, id, isNeeded: run === runs[0] || run.state === "running" });
    const verdicts: string[] = [];
    let isShown = run.pairs_hash !== undefined && !held.has(run.pairs_hash);
    for await (const row of rowsIn(stored.rows)) {
      if (stands(row)) verdicts.push(...(row.side_calls ?? []).map(({ hash }) => hash));
      else isShown = false;
    }
    stored.isNeeded ||= isShown || verdicts.some((hash) => !held.has(hash));
    if (stored.isNeeded) for (const hash of [run.pairs_hash, ...verdicts]) held.add(hash);
    found.push(stored);
  }
  return found;
}

async function sortTrials(workspace: Workspace, folder: string, kept: RunHeader[]): Promise<Stored[]> {
  const found = new Map<string, Stored>();
  for (const file of (await entriesOf(join(workspace.resultsDir, folder))).sort()) {
    const [, name, work, unfinished] = /^((optimize|generate)-\w+)(\.unfinished)?\.trials$/.exec(file) ?? [];
    if (!work) continue;
    const [id, rows] = [`${folder}/${name}`, join(workspace.resultsDir, folder, file)];
    // A search begins with the prompt that it is to improve, and can be continued only from that one.
    const ofOriginal: Result[] = [];
    for await (const row of rowsIn(rows)) if (row.template === (ofOriginal[0] ?? row).template) ofOriginal.push(row);
    if (!ofOriginal[0]) continue;
    const { benchmark, model } = ofOriginal[0];
    // After a rename, its rows name a file that is gone.
    const suite = kept.find((run) => folderOf(run.suite) === folder)?.suite ?? { kind: "file", name: benchmark };
    const isNeeded = work === "generate" ? !!unfinished : await promptStands(workspace, suite.name, ofOriginal);
    // The finished and the unfinished journal of one piece of work go together.
    const twin = found.get(id);
    const files = [...(twin?.files ?? []), rows];
    found.set(id, { id, suite, model, template: work, rows, files, isNeeded: isNeeded || !!twin?.isNeeded });
  }
  return [...found.values()];
}

async function promptStands(workspace: Workspace, file: string, rows: Result[]): Promise<boolean> {
  const freshness = await readFreshness(workspace, file);
  const read = new FilesRead(workspace.root);
  for (const { read_files } of rows) if (read_files) await read.check(read_files);
  return rows.some((row) => freshness.maySend(row) && !read.changedAmong(row.read_files));
}
