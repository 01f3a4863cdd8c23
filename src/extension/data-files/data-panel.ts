import { writeFile } from "node:fs/promises";
import { basename, dirname } from "node:path";
import { messageOf, UsageError } from "../../core/errors.js";
import type { FileCase } from "../../formats/suite-file.js";
import type { FromDataPage } from "../../report/data-messages.js";
import type { OpenDataFile } from "../../workspace/data-files/test-file-draft.js";
import { loadPage } from "../panel/pages.js";
import { watchFiles } from "../projects/folder-watcher.js";
import type { Project } from "../projects/project.js";
import { tell } from "../prompts.js";
import { debounced } from "../throttle.js";
import { clearOfTour } from "../tour.js";

import vscode = require("vscode");

let tab: vscode.WebviewPanel | undefined;
let showing: { project: Project; data: OpenDataFile } | undefined;
let watching: vscode.Disposable | undefined;
/** Each change builds on the one before it, so they are taken in turn. */
let last: Promise<unknown> = Promise.resolve();

/** Opens the one tab that shows a data file's cases and takes the roles of its columns, at the first wanted case. */
export function showDataPanel(
  project: Project,
  file: string,
  isWanted: (testCase: FileCase) => boolean,
): Promise<void> {
  return inTurn(async () => {
    const data = await project.engine.openDataFile(file, isWanted);
    showing = { project, data };
    tab ??= createPanel();
    tab.reveal();
    watch([data.draft().path, ...data.draft().suite.dependencies]);
    post();
  });
}

function createPanel(): vscode.WebviewPanel {
  const panel = vscode.window.createWebviewPanel("evallens.data", "Cases", clearOfTour(vscode.ViewColumn.One), {
    enableScripts: true,
  });
  loadPage(panel, "viewer.data", "table");
  panel.webview.onDidReceiveMessage((message: FromDataPage) => inTurn(() => handle(message).finally(() => post())));
  panel.onDidDispose(() => {
    watching?.dispose();
    tab = showing = undefined;
  });
  return panel;
}

/** A mistake in a workbook is mended in another program, with this page still open. */
function watch(paths: string[]): void {
  const refresh = debounced(() => inTurn(async () => showing?.data.refresh().then(() => post())), 300);
  const onEvent = (path: string, event: string) => event !== "deleted" && paths.includes(path) && refresh();
  const watchers = [...new Set(paths.map((path) => dirname(path)))].map((folder) => watchFiles(folder, "*", onEvent));
  watching?.dispose();
  watching = vscode.Disposable.from(...watchers);
}

async function handle(message: FromDataPage): Promise<void> {
  if (!showing) return;
  const { project, data } = showing;
  if (message.type === "turn") data.from = message.from;
  if (message.type === "assign") await data.assign(message.column, message.role);
  if (message.type === "classify") await data.classify(message.isOn);
  if (message.type === "save") {
    await save(data);
    project.catalog.add(data.draft().path);
    const options = { viewColumn: tab?.viewColumn, preview: false };
    await vscode.window.showTextDocument(vscode.Uri.file(data.draft().path), options);
    tab?.dispose();
  }
}

function post(): void {
  if (!tab || !showing) return;
  const preview = showing.data.preview(showing.data.from);
  tab.title = `Cases of ${preview.dataName}`;
  void tab.webview.postMessage(preview);
}

async function inTurn(step: () => Promise<void>): Promise<void> {
  last = last.then(step).catch((thrown) => tell(messageOf(thrown), "Error"));
  await last;
}

/** The edit to a test file can be undone. */
async function save(data: OpenDataFile): Promise<void> {
  const { path, isNew, text, columns } = data.draft();
  if (isNew) {
    return writeFile(path, text, { flag: "wx" }).catch((thrown: NodeJS.ErrnoException) => {
      const advice = `${basename(path)} has been created meanwhile, and is left as it is. Run Use as Test Cases again.`;
      throw thrown.code === "EEXIST" ? new UsageError(advice) : thrown;
    });
  }
  if (!columns) return;
  const document = await vscode.workspace.openTextDocument(path);
  const [before, wasSaved] = [document.getText(), !document.isDirty];
  const edit = new vscode.WorkspaceEdit();
  const whole = new vscode.Range(document.positionAt(0), document.positionAt(before.length));
  edit.replace(document.uri, whole, data.edited(before));
  if (!(await vscode.workspace.applyEdit(edit))) throw new UsageError(`${basename(path)} could not be edited.`);
  if (wasSaved) await document.save();
}
