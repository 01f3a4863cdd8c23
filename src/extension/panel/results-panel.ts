import vscode = require("vscode");

import { loadPanel } from "../../engine/editor-engine.js";
import type { Route } from "../../report/viewer-messages.js";
import { keep } from "../lifetime.js";
import { runner } from "../running/runner.js";
import { clearOfTour } from "../tour.js";
import type { PanelView } from "./panel-view.js";

/** The panel's view type. The manifest needs `onWebviewPanel:evallens.results` to restore it after a reload. */
const PANEL_TYPE = "evallens.results";

let opening: Promise<PanelView> | undefined;
let view: PanelView | undefined;

/** Nothing else of the panel is loaded until it is shown or restored. */
export function registerPanel(): void {
  const deserializeWebviewPanel = async (webview: vscode.WebviewPanel) => {
    // A hidden tab is restored only when it is clicked, by which time another may have been opened.
    view?.panel.dispose();
    opening = attach(webview);
    await opening;
  };
  keep(vscode.window.registerWebviewPanelSerializer(PANEL_TYPE, { deserializeWebviewPanel }));
  runner.onDidChange((heard) => heard?.show && showPanel(heard.project.folder, heard.show, true));
}

export async function showPanel(folder: vscode.WorkspaceFolder, route: Route, preserveFocus = false): Promise<void> {
  const viewColumn = clearOfTour(vscode.window.activeTextEditor ? vscode.ViewColumn.Beside : vscode.ViewColumn.Active);
  const options = { retainContextWhenHidden: true, enableScripts: true };
  opening ??= attach(vscode.window.createWebviewPanel(PANEL_TYPE, "EvalLens", { viewColumn, preserveFocus }, options));
  (await opening).show(folder, route, preserveFocus);
}

async function attach(webview: vscode.WebviewPanel): Promise<PanelView> {
  webview.onDidDispose(() => {
    opening = view = undefined;
  });
  const [{ PanelView }, lists] = await Promise.all([import("./panel-view.js"), loadPanel()]);
  view = new PanelView(webview, lists);
  return view;
}
