import vscode = require("vscode");

import { keep } from "../lifetime.js";
import { projects } from "../projects/projects.js";
import { execute } from "../prompts.js";
import { runner } from "../running/runner.js";
import { debounced, TYPING_PAUSE_MS, throttled } from "../throttle.js";
import { benchmarkRows } from "./benchmark-rows.js";
import { findUnfinished, type Row, type Unfinished, unfinishedRow } from "./rows.js";
import { testRows } from "./test-rows.js";

/** The side bar. Unfinished Runs is shown only while there is one, and looks only while the side bar is open. */
export function registerTrees(): void {
  let runs: Unfinished[] = [];
  const tests = new DiffedTree("evallens.tests", () => projects.searched().then(() => testRows(projects.all)));
  const benchmarks = new DiffedTree("evallens.benchmarks", () => benchmarkRows(projects.all));
  const unfinished = new DiffedTree("evallens.unfinished", async () =>
    runs.map((run) => unfinishedRow(run, projects.all.length > 1)),
  );
  const trees = [tests, benchmarks, unfinished];
  const updateAfterTyping = debounced(tests.update, TYPING_PAUSE_MS);
  const look = throttled(async () => {
    // Listing a run that is still being written reads all its rows, again and again.
    if (runner.active.size > 0 || !trees.some(({ view }) => view.visible)) return;
    runs = await findUnfinished(projects.all);
    await execute("setContext", "evallens.hasUnfinished", runs.length > 0);
    unfinished.update();
  }, 1000);
  void projects.searched().then(look);
  for (const { view } of [tests, benchmarks]) view.onDidChangeVisibility(look);
  projects.onDidChangeCatalog(({ kind }) => (kind === "text" ? updateAfterTyping() : tests.update()));
  projects.onDidChangeFolder(({ kind }) => {
    if (kind === "settings" || kind === "data") benchmarks.update();
    if (kind === "settings" || kind === "results") look();
  });
  runner.onDidStart(({ ended }) => ended.then(() => setTimeout(look, 100)));
}

/** A tree that asks for children only once they are shown, and redraws only the rows that changed. */
class DiffedTree implements vscode.TreeDataProvider<Row> {
  readonly view: vscode.TreeView<Row>;
  private readonly changed = new vscode.EventEmitter<Row[] | undefined>();
  readonly onDidChangeTreeData = this.changed.event;

  private readonly root: Row;
  private readonly fetched = new WeakMap<Row, Row[]>();
  private readonly paths = new WeakMap<Row, string>();

  constructor(id: string, children: () => Promise<Row[]>) {
    this.root = { id: "", label: "", children };
    this.view = vscode.window.createTreeView(id, { treeDataProvider: this, canSelectMany: true });
    keep(this.view, this.view.onDidChangeVisibility(this.update));
  }

  /** Call it whenever something may have changed. It costs nothing while the view is hidden. */
  readonly update = throttled(async () => {
    if (!this.view.visible) return;
    const stale = await this.refetch(this.root);
    if (stale.length > 0) this.changed.fire(stale.includes(this.root) ? undefined : stale);
  }, 150);

  async getChildren(parent = this.root): Promise<Row[]> {
    const known = this.fetched.get(parent);
    if (known) return known;
    const rows = (await parent.children?.()) ?? [];
    this.adopt(parent, rows);
    // What they show may have changed while they were being fetched.
    this.update();
    return rows;
  }

  getTreeItem(row: Row): vscode.TreeItem {
    const { Expanded, Collapsed, None } = vscode.TreeItemCollapsibleState;
    const { label, description, tooltip, look, click } = row;
    return {
      id: this.paths.get(row),
      label,
      description,
      tooltip,
      collapsibleState: row.children ? (row.expanded ? Expanded : Collapsed) : None,
      iconPath: look && new vscode.ThemeIcon(look.icon, look.color ? new vscode.ThemeColor(look.color) : undefined),
      contextValue: row.context,
      command: click ? { command: click, title: "", arguments: [row] } : undefined,
    };
  }

  /** Brings the rows under `parent` up to date in place, and returns those that must be redrawn. */
  private async refetch(parent: Row): Promise<Row[]> {
    const before = this.fetched.get(parent);
    if (!before) return [];
    const byId = new Map(before.map((row) => [row.id, row]));
    const stale: Row[] = [];
    const rows = ((await parent.children?.()) ?? []).map((fresh) => {
      const kept = byId.get(fresh.id);
      if (!kept) return fresh;
      if (faceOf(kept) !== faceOf(fresh)) stale.push(kept);
      for (const key of Object.keys(kept)) Reflect.deleteProperty(kept, key);
      return Object.assign(kept, fresh);
    });
    this.adopt(parent, rows);
    for (const row of rows) stale.push(...(await this.refetch(row)));
    const reordered = rows.length !== before.length || rows.some((row, at) => row !== before[at]);
    return reordered ? [parent] : stale;
  }

  private adopt(parent: Row, rows: Row[]): void {
    this.fetched.set(parent, rows);
    for (const row of rows) this.paths.set(row, `${this.paths.get(parent) ?? ""}\n${row.id}`);
  }
}

function faceOf({ label, description, tooltip, look, context, click, children }: Row): string {
  return JSON.stringify([label, description, tooltip, look, context, click, children !== undefined]);
}
