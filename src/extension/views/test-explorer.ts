import vscode = require("vscode");

import { shouldYield, yieldToEventLoop } from "../../core/time-slice.js";
import { plural } from "../../core/wording.js";
import type { CatalogEntry } from "../../workspace/catalog/catalog-entry.js";
import type { CaseState } from "../../workspace/catalog/listing.js";
import type { RunRequest } from "../../workspace/planning/run-request.js";
import { describeStanding } from "../describe-state.js";
import { keep } from "../lifetime.js";
import { projects } from "../projects/projects.js";
import type { ActiveRun } from "../running/active-run.js";
import { runner } from "../running/runner.js";
import { tasksFor } from "../running/tasks.js";
import { debounced } from "../throttle.js";
import { report, TestItems } from "./test-items.js";

/** Test Explorer and the gutter. They show what the catalog holds, wherever the run was started. */
export function registerTestExplorer(): void {
  const controller = vscode.tests.createTestController("evallens", "EvalLens");
  const items = new TestItems(controller);
  /** What each item shows now. */
  const shown = new WeakMap<vscode.TestItem, string>();
  /** The editor has asked for the tests. Until then no file is read for their sake. */
  let isInUse = false;
  const startRun = (name: string, include: vscode.TestItem[], origin?: vscode.TestRunRequest) => {
    const request = origin ?? new vscode.TestRunRequest(include, undefined, profile, false, true);
    return controller.createTestRun(request, name, false);
  };

  const runHandler = (extra: RunRequest) => async (origin: vscode.TestRunRequest) =>
    void (await runner.run(tasksFor(await items.subjectsOf(origin), extra), { origin }));
  const { Run } = vscode.TestRunProfileKind;
  const runOrWatch = async (request: vscode.TestRunRequest, token: vscode.CancellationToken): Promise<void> => {
    if (!request.continuous) return runHandler({})(request);
    const { runOnSave } = await import("../running/continuous-run.js");
    // A run that a save starts must not take the cursor from the file.
    const origin = () => new vscode.TestRunRequest(request.include, request.exclude, profile, true, true);
    await runOnSave({ subjects: () => items.subjectsOf(request), origin }, token);
  };
  const profile = controller.createRunProfile("Run", Run, runOrWatch, true, undefined, true);
  controller.createRunProfile("Run, Reusing Stored Replies", Run, runHandler({ reuse: true }));
  controller.refreshHandler = () => projects.refresh();
  controller.resolveHandler = async (item) => {
    const entry = item && items.subjectOf(item)?.entry;
    if (entry) return showStored([entry]);
    await projects.searched();
    isInUse = true;
    for (const { entry } of projects.testFiles) void updateIfRun(entry);
  };

  /** For results from the terminal or from an earlier session, and for those that an edit has made stale. */
  async function showStored(entries: CatalogEntry[]): Promise<void> {
    const changes = new Map<vscode.TestItem, (testRun: vscode.TestRun) => void>();
    const stale: vscode.TestItem[] = [];
    const change = (item: vscode.TestItem | undefined, signature: string, show: (testRun: vscode.TestRun) => void) => {
      if (!item || (shown.get(item) ?? "") === signature) return;
      shown.set(item, signature);
      if (signature === "") stale.push(item);
      changes.set(item, signature === "" ? (testRun) => testRun.skipped(item) : show);
    };
    for (const entry of entries) {
      await items.fill(entry);
      const listing = await entry.list();
      if (entry.pending.size > 0) continue;
      for (const { id } of listing.cases) {
        if (shouldYield()) await yieldToEventLoop();
        const [item, state] = [items.itemFor(entry, id), listing.stateOf(id)];
        change(item, signatureOf(state), (testRun) => item && state && report(testRun, item, state, listing));
      }
      // A file takes the best state of its cases over a skipped one's, and only a state of its own can outrank a pass.
      const standing = await listing.standing();
      const said = standing.stale.length + standing.waiting.length > 0 ? describeStanding(standing) : "";
      const file = items.describeFile(entry, said);
      const looksPassed = standing.passed.length > 0 && standing.failed.length + standing.error.length === 0;
      const why =
        standing.stale.length > 0 ? "Some results are stale. Use Run Changed." : "Some replies wait for review.";
      const warning = said && looksPassed ? why : "";
      change(file, warning, (testRun) => file && testRun.errored(file, new vscode.TestMessage(warning)));
    }
    if (changes.size === 0) return;
    // One for all the files, since the editor keeps only so many.
    const name = entries.length === 1 ? entries[0]?.suite.name : plural(entries.length, "test file");
    const testRun = startRun(`Stored results of ${name}`, [...changes.keys()]);
    // An invalidated pass is still a green tick, only paler. Nothing but a newer result takes it away.
    const cases = stale.filter(({ parent }) => parent);
    if (cases.length > 0) controller.invalidateTestResults(cases);
    for (const show of changes.values()) {
      if (shouldYield()) await yieldToEventLoop();
      show(testRun);
    }
    testRun.end();
  }

  async function follow(run: ActiveRun): Promise<void> {
    const { origin } = run.options;
    const owed = new Map<CatalogEntry, Set<string>>();
    for (const [entry, ids] of run.cases) {
      if (origin && !items.resolved.has(entry)) await items.fill(entry);
      if (items.resolved.has(entry)) owed.set(entry, new Set(ids));
    }
    const included = [...owed].flatMap(([entry, ids]) => [...ids].flatMap((id) => items.itemFor(entry, id) ?? []));
    if (included.length === 0) return;
    const testRun = startRun(run.title, included, origin);
    testRun.token.onCancellationRequested(() => run.cancel());
    const settle = async (entry: CatalogEntry, id: string) => {
      const item = items.itemFor(entry, id);
      if (!item || !owed.get(entry)?.delete(id)) return;
      const listing = await entry.list();
      const state = listing.stateOf(id);
      if (!state) return;
      report(testRun, item, state, listing);
      shown.set(item, signatureOf({ ...state, stale: false }));
    };
    const listener = projects.onDidChangeCatalog(
      ({ entry, finished }) => finished !== undefined && settle(entry, finished),
    );
    for (const [entry, ids] of owed) {
      for (const id of ids) {
        const item = items.itemFor(entry, id);
        if (shouldYield()) await yieldToEventLoop();
        if (!item || !ids.has(id)) continue;
        if (entry.pending.has(id)) testRun.started(item);
        else await settle(entry, id);
      }
    }
    await run.ended;
    listener.dispose();
    // What a cancelled run did not reach goes back to its stored result.
    for (const [entry, ids] of owed) for (const id of ids) shown.delete(items.itemFor(entry, id) as vscode.TestItem);
    await Promise.all([...owed.keys()].map((entry) => entry.list()));
    testRun.appendOutput(`Ran ${run.progress}.\r\n`);
    testRun.end();
    for (const entry of owed.keys()) update(entry);
  }

  const waiting = new Set<CatalogEntry>();
  const updateWaiting = debounced(() => {
    const entries = [...waiting];
    waiting.clear();
    return showStored(entries);
  }, 400);
  const update = (entry: CatalogEntry) => {
    waiting.add(entry);
    updateWaiting();
  };
  /** A file that nobody has opened is read only if it has results to show. */
  const updateIfRun = async (entry: CatalogEntry) => {
    if (items.resolved.has(entry) || (isInUse && (await entry.hasResults()) && entry.isAtHand)) update(entry);
  };
  const resolveVisible = () => {
    // At once, or Run Tests in Current File would find none in a file that has just been opened.
    for (const entry of projects.visible) if (!items.resolved.has(entry)) void showStored([entry]);
  };
  for (const file of projects.testFiles) items.add(file);
  resolveVisible();

  keep(controller, vscode.window.onDidChangeVisibleTextEditors(resolveVisible));
  runner.onDidStart(follow);
  projects.onDidChangeCatalog((change) => {
    const { kind, entry } = change;
    if (kind === "added") items.add(change);
    if (kind === "removed") items.remove(entry);
    if (kind === "added" || kind === "read") resolveVisible();
    if (kind === "added" || kind === "results") void updateIfRun(entry);
    else if (kind !== "progress" && kind !== "read" && items.resolved.has(entry)) update(entry);
  });
}

/** Empty where there is no verdict to show. */
function signatureOf(state: CaseState | undefined): string {
  if (!state || state.kind !== state.status) return "";
  return state.rows
    .map(({ timestamp }) => timestamp)
    .sort()
    .join();
}
