import vscode = require("vscode");

import { breathe, outOfBreath } from "../../core/breathe.js";
import type { CatalogEntry } from "../../workspace/catalog/catalog-entry.js";
import { type CaseState, kindOf } from "../../workspace/catalog/listing.js";
import type { RunRequest } from "../../workspace/run-request.js";
import { tasksFor } from "../commands/run-tests.js";
import type { Subject } from "../commands/subject.js";
import type { Projects } from "../projects/projects.js";
import type { ActiveRun } from "../running/active-run.js";
import type { Runner } from "../running/runner.js";
import { debounced } from "../throttle.js";
import { TestItems } from "./test-items.js";
import { report } from "./test-outcome.js";

/** Test Explorer and the gutter. They show what the catalog holds, wherever the run was started. */
export function registerTestExplorer(projects: Projects, runner: Runner): vscode.Disposable {
  const controller = vscode.tests.createTestController("evallens", "EvalLens");
  const items = new TestItems(controller);
  /** What each item shows now. */
  const shown = new WeakMap<vscode.TestItem, string>();
  const startRun = (name: string, include: vscode.TestItem[], origin?: vscode.TestRunRequest) =>
    controller.createTestRun(
      origin ?? new vscode.TestRunRequest(include, undefined, profile, false, true),
      name,
      false,
    );

  const runHandler = (extra: RunRequest) => async (origin: vscode.TestRunRequest) =>
    void (await runner.run(tasksFor(await subjectsOf(origin, controller, items), extra), { origin }));
  const profile = controller.createRunProfile("Run", vscode.TestRunProfileKind.Run, runHandler({}), true);
  controller.createRunProfile(
    "Run, Reusing Stored Replies",
    vscode.TestRunProfileKind.Run,
    runHandler({ reuse: true }),
  );
  controller.refreshHandler = () => projects.refresh();
  controller.resolveHandler = async (item) => {
    const entry = item && items.subjectOf(item)?.entry;
    await (entry ? showStored(entry) : projects.searched());
  };

  /** For results from the terminal or from an earlier session, and for those that an edit has made stale. */
  async function showStored(entry: CatalogEntry): Promise<void> {
    await items.fill(entry);
    const listing = await entry.list();
    const fresh = new Map<vscode.TestItem, CaseState>();
    const stale: vscode.TestItem[] = [];
    for (const { id } of entry.pending.size > 0 ? [] : listing.cases) {
      if (outOfBreath()) await breathe();
      const item = items.itemFor(entry, id);
      const state = listing.stateOf(id);
      if (!item || (shown.get(item) ?? "") === signatureOf(state)) continue;
      if (signatureOf(state) === "" || !state) stale.push(item);
      else fresh.set(item, state);
      shown.set(item, signatureOf(state));
    }
    if (fresh.size + stale.length === 0) return;
    const testRun = startRun(`Stored results of ${entry.suite.name}`, [...fresh.keys(), ...stale]);
    // An invalidated pass is still a green tick, only paler. Nothing but a newer result takes it away.
    if (stale.length > 0) controller.invalidateTestResults(stale);
    for (const item of stale) testRun.skipped(item);
    for (const [item, state] of fresh) {
      if (outOfBreath()) await breathe();
      report(testRun, item, state, listing);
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
        if (outOfBreath()) await breathe();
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
  const updateWaiting = debounced(async () => {
    for (const entry of waiting) {
      waiting.delete(entry);
      await showStored(entry);
    }
  }, 400);
  const update = (entry: CatalogEntry) => {
    waiting.add(entry);
    updateWaiting();
  };
  const resolveVisible = () => {
    for (const { document } of vscode.window.visibleTextEditors) {
      for (const { entry } of projects.using(document.uri)) if (!items.resolved.has(entry)) update(entry);
    }
  };
  for (const file of projects.testFiles) items.add(file, projects.all.length > 1);
  resolveVisible();

  return vscode.Disposable.from(
    controller,
    runner.onDidStart(follow),
    vscode.window.onDidChangeVisibleTextEditors(resolveVisible),
    projects.onDidChangeCatalog((change) => {
      const { kind, entry } = change;
      if (kind === "added") items.add(change, projects.all.length > 1);
      if (kind === "removed") items.remove(entry);
      if (kind === "added" || kind === "read") resolveVisible();
      else if (kind !== "progress" && items.resolved.has(entry)) update(entry);
    }),
  );
}

/** Empty where there is no verdict to show. */
function signatureOf(state: CaseState | undefined): string {
  if (!state || kindOf(state) !== state.status) return "";
  return state.rows
    .map(({ timestamp }) => timestamp)
    .sort()
    .join();
}

async function subjectsOf(
  { include, exclude = [] }: vscode.TestRunRequest,
  controller: vscode.TestController,
  items: TestItems,
) {
  const subjects: Subject[] = [];
  for (const item of include ?? [...controller.items].map(([, file]) => file)) {
    const subject = exclude.includes(item) ? undefined : items.subjectOf(item);
    if (!subject) continue;
    const left = new Set(exclude.flatMap((each) => (each.parent === item ? (items.subjectOf(each)?.cases ?? []) : [])));
    const cases =
      left.size > 0
        ? (await subject.entry.list()).cases.map(({ id }) => id).filter((id) => !left.has(id))
        : subject.cases;
    if (cases?.length !== 0) subjects.push({ ...subject, cases });
  }
  return subjects;
}
