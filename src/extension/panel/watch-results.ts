import * as vscode from "vscode";
import { relativeName, type Workspace } from "../../workspace/workspace.js";

/** Hears of runs from a terminal, and of baselines and labels that a checkout brings. */
export function watchResults(workspace: Workspace, onChange: () => void): vscode.Disposable {
  // Folders are watched too: a new or a deleted one comes as one event, with none for the files in it.
  const results = relativeName(workspace, workspace.resultsDir);
  const watchers = [
    new vscode.RelativePattern(workspace.root, `{${results},**/*.baseline.json,**/*.labels.json}`),
    new vscode.RelativePattern(workspace.resultsDir, "{*,*/*.run.json}"),
  ].map((pattern) => vscode.workspace.createFileSystemWatcher(pattern));
  // Rows are appended all through a run, so only their deletion is news.
  const rows = new vscode.RelativePattern(workspace.resultsDir, "*/*.jsonl");
  watchers.push(vscode.workspace.createFileSystemWatcher(rows, true, true));
  const events = watchers.flatMap(({ onDidCreate, onDidChange, onDidDelete }) => [
    onDidCreate,
    onDidChange,
    onDidDelete,
  ]);
  return vscode.Disposable.from(...watchers, ...events.map((on) => on(onChange)));
}
