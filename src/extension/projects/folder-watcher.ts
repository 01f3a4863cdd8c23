import { type FSWatcher, readdirSync, statSync, watch } from "node:fs";
import { basename, dirname, join, relative, sep } from "node:path";
import { isTestFile, isWithin, TEST_FILE_GLOBS } from "../../engine/editor-engine.js";
import type { CatalogEntry } from "../../workspace/catalog/catalog-entry.js";
import { debounced, throttled } from "../throttle.js";
import type { Project } from "./project.js";

import vscode = require("vscode");

/** Finds a folder's test files, and tells its catalog of every change on disk: to them, `.env` and the results. */
export class FolderWatcher implements vscode.Disposable {
  searching: Promise<void> = Promise.resolve();
  private readonly watchers = new Map<string, vscode.Disposable>();
  private readonly changedResults = new Set<string | undefined>();
  private disposed = false;

  constructor(private readonly project: Project) {
    this.watch(project.root, project.isLoose ? "*" : "**");
    this.search();
    // A terminal may have made the results folder while the window was open, but before the extension started.
    void this.watchResults().then((resultsDir) => this.watchEachSuite(resultsDir));
  }

  search(): void {
    this.searching = this.findTestFiles();
  }

  /** Prompt files and scripts can lie outside the folder, where its own watcher does not reach. */
  watchOutside({ files }: CatalogEntry): void {
    for (const path of [...files.text, ...files.code]) if (!this.reaches(path)) this.watch(dirname(path), "*");
  }

  dispose(): void {
    this.disposed = true;
    for (const watcher of this.watchers.values()) watcher.dispose();
  }

  private async findTestFiles(): Promise<void> {
    const { folder, catalog, isLoose } = this.project;
    const searches = (isLoose ? [] : TEST_FILE_GLOBS).map((glob) =>
      vscode.workspace.findFiles(new vscode.RelativePattern(folder, glob), `**/{${SKIPPED.join(",")}}/**`),
    );
    const found = (await Promise.all(searches)).flat();
    const resultsDir = await this.watchResults();
    for (const { fsPath } of found) if (!this.disposed && this.isOwn(fsPath, resultsDir)) catalog.add(fsPath);
  }

  /** Returns the results folder, which a setting may have moved. */
  async watchResults(): Promise<string> {
    const resultsDir = await this.project.engine.resultsDir();
    if (!this.reaches(resultsDir) || this.project.isLoose) this.watch(resultsDir, "**");
    return resultsDir;
  }

  private watch(folder: string, glob: string): void {
    if (this.disposed || this.watchers.has(folder + glob)) return;
    const watcher = watchFiles(folder, glob, (path, event) => this.handle(path, event));
    this.watchers.set(folder + glob, watcher);
  }

  /** The editor's watchers never see into a folder that was made together with its parent, as a first run's is. */
  private watchEachSuite(resultsDir: string): void {
    const watchers: FSWatcher[] = [];
    const watchBelow = (path: string, suite?: string) => {
      try {
        for (const entry of this.disposed ? [] : readdirSync(path, { withFileTypes: true })) {
          if (!entry.isDirectory()) continue;
          const [inner, folder] = [join(path, entry.name), suite ?? entry.name];
          const report = (event: unknown, name?: string | null) => {
            // Side work, such as the trying of raters, makes a folder of its own in there.
            if (event === "rename" && name && isFolder(join(inner, name))) this.watchEachSuite(resultsDir);
            this.resultsChanged(folder, event !== "change" || name?.endsWith(".run.json"));
          };
          watchers.push(watch(inner, report).on("error", report));
          if (!suite) watchBelow(inner, folder);
        }
      } catch {
        // The folder is gone again, or the system has no watches left. Refresh still reads it.
      }
    };
    watchBelow(resultsDir);
    this.watchers.get(resultsDir)?.dispose();
    this.watchers.set(resultsDir, new vscode.Disposable(() => watchers.map((watcher) => watcher.close())));
  }

  private resultsChanged(folder: string | undefined, isAboutRuns = false): void {
    this.changedResults.add(folder);
    this.reportResults();
    if (isAboutRuns) this.project.changed("runs");
  }

  private async handle(path: string, event: FileEvent): Promise<void> {
    const { project } = this;
    if (this.isSkipped(path)) return;
    if (path === join(project.root, ".env")) project.settingsChanged();
    const resultsDir = await this.watchResults();
    if (event !== "changed" && isWithin(path, resultsDir)) {
      this.watchEachSuite(resultsDir);
      this.resultsChanged(undefined, true);
    }
    if (/\.(run|baseline|labels)\.json$/.test(path)) project.changed("runs");
    if (isWithin(resultsDir, path)) {
      const [folder, file] = relative(resultsDir, path).split(sep);
      if (event === "created" && isFolder(path)) this.watchEachSuite(resultsDir);
      // Rows are appended all through a run, so only their deletion is news of runs.
      this.resultsChanged(folder || undefined, file === undefined || event === "deleted");
      if (resultsDir !== project.root) return;
    }
    project.catalog.textChanged(path);
    // The panel hears of a text when it is saved, but an attachment is edited in another program.
    if (/\.(png|jpe?g|webp|gif|pdf)$/i.test(path) && project.catalog.entriesUsing(path).length > 0)
      project.changed("runs");
    if (event === "deleted") project.catalog.remove(path);
    if (event === "created") project.catalog.fileAppeared(path);
    if (event !== "deleted" && !project.isLoose && isTestFile(path) && this.isOwn(path, resultsDir))
      project.catalog.add(path);
    // A folder that is moved or deleted is one event, with none for the files in it.
    const isNewFolder = event === "created" && isFolder(path);
    if (isNewFolder) this.searchSoon();
    if (isNewFolder || /\.jsonl?$/.test(path) || (event === "deleted" && !basename(path).includes(".")))
      this.reportData();
  }

  private readonly searchSoon = debounced(() => this.search(), 500);
  private readonly reportData = debounced(() => this.project.changed("data"), 500);
  private readonly reportResults = throttled(() => {
    for (const folder of this.changedResults) this.project.catalog.resultsChanged(folder);
    this.changedResults.clear();
    this.project.changed("results");
  }, 700);

  private reaches(path: string): boolean {
    const { root, isLoose } = this.project;
    return isLoose ? dirname(path) === root : isWithin(root, path);
  }

  private isSkipped(path: string): boolean {
    return relative(this.project.root, path)
      .split(sep)
      .some((part) => SKIPPED.includes(part));
  }

  /** Where folders nest, a file belongs to the innermost. */
  private isOwn(path: string, resultsDir: string): boolean {
    const { root } = this.project;
    const amongResults = isWithin(resultsDir, path) && !isWithin(resultsDir, root);
    return !amongResults && vscode.workspace.getWorkspaceFolder(vscode.Uri.file(path))?.uri.fsPath === root;
  }
}

const SKIPPED = ["node_modules", ".git", ".venv", "site-packages"];

const isFolder = (path: string) => statSync(path, { throwIfNoEntry: false })?.isDirectory();

type FileEvent = "created" | "changed" | "deleted";

export function watchFiles(folder: string, glob: string, handle: (path: string, event: FileEvent) => unknown) {
  const watcher = vscode.workspace.createFileSystemWatcher(new vscode.RelativePattern(vscode.Uri.file(folder), glob));
  watcher.onDidCreate(({ fsPath }) => handle(fsPath, "created"));
  watcher.onDidChange(({ fsPath }) => handle(fsPath, "changed"));
  watcher.onDidDelete(({ fsPath }) => handle(fsPath, "deleted"));
  return watcher;
}
