import * as vscode from "vscode";
import type { Route } from "../../report/viewer-messages.js";
import type { RunEvent, RunRequest } from "../../workspace/run-request.js";
import type { Workspace, WorkspaceOptions } from "../../workspace/workspace.js";
import { LiveRuns } from "./live-runs.js";
import type { PanelView } from "./panel-view.js";

export type { Route };

/** The panel's view type. The manifest needs `onWebviewPanel:evallens.results` to restore it after a reload. */
const PANEL_TYPE = "evallens.results";

/** What the panel needs from the rest of the extension. */
export interface PanelHost {
  workspace(folder: vscode.WorkspaceFolder): Workspace | Promise<Workspace>;
  /** Checks trust, confirms the cost, shows progress and errors, and reports to `Panel.onRunEvent`. */
  run(folder: vscode.WorkspaceFolder, request: RunRequest, flags: WorkspaceOptions["flags"]): Promise<unknown>;
  /** Opens a test file, named from the folder's root, at the case with this id. */
  revealCase(folder: vscode.WorkspaceFolder, file: string, caseId: string): Promise<unknown>;
}

export interface Panel {
  show(folder: vscode.WorkspaceFolder, route: Route, options?: { preserveFocus?: boolean }): Promise<void>;
  /** Call it for every event of every run. While the panel is closed it only counts. */
  onRunEvent(folder: vscode.WorkspaceFolder, event: RunEvent): void;
}

/** Nothing else of the panel is loaded until it is shown or restored. */
export function registerPanel(context: vscode.ExtensionContext, host: PanelHost): Panel {
  const live = new LiveRuns();
  let opening: Promise<PanelView> | undefined;
  let view: PanelView | undefined;

  const attach = async (webview: vscode.WebviewPanel) => {
    webview.onDidDispose(() => {
      opening = view = undefined;
    });
    const { PanelView } = await import("./panel-view.js");
    view = new PanelView(webview, context, host, live);
    return view;
  };
  context.subscriptions.push(
    vscode.window.registerWebviewPanelSerializer(PANEL_TYPE, {
      async deserializeWebviewPanel(webview) {
        // A hidden tab is restored only when it is clicked, by which time another may have been opened.
        view?.panel.dispose();
        opening = attach(webview);
        await opening;
      },
    }),
  );

  return {
    async show(folder, route, { preserveFocus = false } = {}) {
      const viewColumn = vscode.window.activeTextEditor ? vscode.ViewColumn.Beside : vscode.ViewColumn.Active;
      const options = { retainContextWhenHidden: true, enableScripts: true };
      opening ??= attach(
        vscode.window.createWebviewPanel(PANEL_TYPE, "EvalLens", { viewColumn, preserveFocus }, options),
      );
      (await opening).show(folder, route, preserveFocus);
    },
    onRunEvent(folder, event) {
      live.note(folder.uri.toString(), event);
      view?.onRunEvent(folder, event);
    },
  };
}
