import { existsSync } from "node:fs";
import { mkdtemp, readFile, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { basename, dirname, join, resolve } from "node:path";
import { describeRun } from "../../core/browse/describe-run.js";
import type { RunHeader, StreamedRun } from "../../core/run.js";
import { exportLeaderboard, formatFor, REPORT_FORMATS, type ReportFormat, writeReport } from "../../engine/reports.js";
import type { PanelActions } from "../../workspace/panel/answer-page.js";
import { mayReplaceBaseline } from "../commands/baselines.js";
import { tryRaters, useRater } from "../commands/raters.js";
import { revealCase } from "../positions.js";
import { projects } from "../projects/projects.js";
import { confirm, execute, inBackground, pick, tell, withoutIcons } from "../prompts.js";
import { runner } from "../running/runner.js";

import vscode = require("vscode");

/** `onChange` is called when one of them has changed a file that the panel shows. */
export function panelActions(
  folder: vscode.WorkspaceFolder,
  show: PanelActions["show"],
  onChange: () => void,
): PanelActions {
  return {
    trusted: () => vscode.workspace.isTrusted,
    run(asked) {
      const tasks = [{ project: projects.at(folder), request: asked.request, flags: asked.flags }];
      if (!("execute" in asked)) return runner.run(tasks);
      // The verdict is stored after the run's last event, so the panel has not heard of it.
      return runner.run(tasks, { execute: async (...call) => [(await asked.execute(...call).finally(onChange)).run] });
    },
    show,
    reviewReply: async (...given) => (await import("./review-reply.js")).reviewReply(projects.at(folder), ...given),
    tryRaters: (file, known) => tryRaters(projects.at(folder), file, known).finally(onChange),
    useRater: (suite, choice) => useRater(projects.at(folder), suite, choice).finally(onChange),
    async revealCase(file, caseId) {
      const { catalog, root } = projects.at(folder);
      const { uri } = await vscode.workspace.openTextDocument(resolve(root, file));
      return revealCase(catalog.add(uri.fsPath), caseId);
    },
    openAttachment,
    openReport: (run) => openReport(run, folder.uri.fsPath),
    async exportRun(run, others) {
      const runs = others.length > 0 ? await pickRuns([run, ...others]) : [run];
      const [first, second] = runs;
      if (!first) return;
      const name = second ? `${dirname(first.header.id)}_${runs.length}_models` : basename(first.header.id);
      await saveAs(folder, name, ["html", "json", "csv", "junit", "markdown"], (path, format) =>
        writeReport(path, runs, format, folder.uri.fsPath),
      );
    },
    exportLeaderboard: (workspace, leaderboard) =>
      saveAs(folder, "leaderboard", ["html", "csv"], (path, format) =>
        exportLeaderboard(workspace, leaderboard, format, path),
      ),
    deleteRun: (...given) => deleteRun(...given).finally(onChange),
    mayReplaceBaseline: (change) => mayReplaceBaseline(change).finally(focusPanel),
    onBaseline(path) {
      onChange();
      tell(`Saved ${path}. Commit it to gate changes against it.`);
    },
  };
}

/** A dialog does not give the keyboard back to the page that raised it. */
const focusPanel = () => execute("workbench.action.focusActiveEditorGroup");

/**
 * Shows the report in a tab, which needs no browser or server on the machine that has the files. It is written anew
 * from the rows: the .html beside them may be missing, or may be a stranger's page that came with a checkout.
 */
export async function openReport(run: StreamedRun, root: string): Promise<void> {
  const directory = await mkdtemp(join(tmpdir(), "evallens-report-"));
  try {
    const path = join(directory, "report.html");
    await inBackground("Writing the report", writeReport(path, [run], "html", root));
    const options = { enableScripts: true, enableFindWidget: true, localResourceRoots: [] };
    const title = `Report: ${run.header.model}`;
    const tab = vscode.window.createWebviewPanel("evallens.report", title, vscode.ViewColumn.Active, options);
    tab.iconPath = new vscode.ThemeIcon("open-preview");
    tab.webview.html = await readFile(path, "utf8");
  } finally {
    await rm(directory, { recursive: true, force: true });
  }
}

/** The editor cannot draw a PDF by itself. The system goes by a file's ending, so it is given no other. */
async function openAttachment(path: string): Promise<unknown> {
  const uri = vscode.Uri.file(path);
  const isForSystem = /\.pdf$/i.test(path) && !vscode.env.remoteName && vscode.workspace.isTrusted;
  return isForSystem ? vscode.env.openExternal(uri) : execute("vscode.open", uri, vscode.ViewColumn.One);
}

const FORMAT_NAMES: Record<ReportFormat, vscode.QuickPickItem> = {
  html: { label: "HTML", description: "One file that opens in any browser" },
  json: { label: "JSON", description: "Every field, for a script" },
  csv: { label: "CSV", description: "For a spreadsheet" },
  junit: { label: "JUnit XML", description: "For a CI server" },
  markdown: { label: "Markdown", description: "For a pull request" },
};

/** It stays open until the next picker takes its place. Closed, it would give the panel the focus, which closes that one. */
function pickRuns(runs: StreamedRun[]): Promise<StreamedRun[]> {
  const headers = runs.map(({ header }) => header);
  const picker = vscode.window.createQuickPick<vscode.QuickPickItem & { run: StreamedRun }>();
  Object.assign(picker, {
    title: "Export",
    placeholder: "Tick more models to put them side by side",
    canSelectMany: true,
  });
  picker.items = runs.map((run) => {
    const [label = "", ...facts] = withoutIcons(describeRun(run.header, headers, "zoned")).split(" · ");
    return { run, label, description: facts.join(" · ") };
  });
  picker.selectedItems = picker.items.slice(0, 1);
  picker.show();
  return new Promise((resolve) => {
    picker.onDidAccept(() => picker.selectedItems.length > 0 && resolve(picker.selectedItems.map(({ run }) => run)));
    picker.onDidHide(() => {
      resolve([]);
      picker.dispose();
    });
  });
}

async function saveAs<Format extends ReportFormat>(
  folder: vscode.WorkspaceFolder,
  name: string,
  formats: Format[],
  write: (path: string, format: Format) => Promise<unknown>,
): Promise<void> {
  const picked = await pick(formats, (format) => FORMAT_NAMES[format], {
    title: "Export",
    placeHolder: "Choose a format",
  });
  if (!picked) return;
  const defaultUri = vscode.Uri.joinPath(folder.uri, name + REPORT_FORMATS[picked].extension);
  const target = await vscode.window.showSaveDialog({ defaultUri, title: "Export", saveLabel: "Export" });
  if (!target) return;
  // In a remote window the dialog can also name a place on the user's own machine, which this process cannot reach.
  if (target.scheme !== folder.uri.scheme) throw new Error("Choose a place on the machine that has the workspace.");
  // The name was typed after the format was picked, so its ending has the last word.
  const format = formatFor(target.fsPath, formats) ?? picked;
  await write(target.fsPath, format);
  const as = format === picked ? "" : `, as ${FORMAT_NAMES[format].label}`;
  tell(`Exported to ${vscode.workspace.asRelativePath(target)}${as}.`);
}

async function deleteRun(header: RunHeader, among: RunHeader[], files: string[]): Promise<void> {
  const run = describeRun(header, among, "zoned");
  const remove = async (useTrash: boolean) => {
    for (const path of files.filter(existsSync)) {
      await vscode.workspace.fs.delete(vscode.Uri.file(path), { useTrash });
    }
  };
  try {
    await remove(true);
    vscode.window.setStatusBarMessage(withoutIcons(`Moved to the trash: ${run}`), 5000);
  } catch {
    // Remote machines and network drives have no trash, and these replies were paid for.
    const detail = `${header.suite.name}\n${run}\nIt cannot be moved to the trash here, so this cannot be undone.`;
    if (await confirm("Delete this run for good?", detail, "Delete").finally(focusPanel)) await remove(false);
  }
}
