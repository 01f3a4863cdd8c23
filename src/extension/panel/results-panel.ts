import type * as vscode from "vscode";
import type { Route } from "../../report/viewer-messages.js";
import type { RunEvent, RunRequest } from "../../workspace/run-request.js";
import type { Workspace } from "../../workspace/workspace.js";

export type { Route };

/** The panel's view type. The manifest needs `onWebviewPanel:evallens.results` to restore it after a reload. */
export const PANEL_TYPE = "evallens.results";

/** What the panel needs from the rest of the extension. */
export interface PanelHost {
  workspace(folder: vscode.WorkspaceFolder): Workspace | Promise<Workspace>;
  /** Checks trust, confirms the cost, shows progress and errors, and reports to `Panel.onRunEvent`. */
  run(folder: vscode.WorkspaceFolder, request: RunRequest): Promise<unknown>;
  /** Opens a test file, named from the folder's root, at the case with this id. */
  revealCase(folder: vscode.WorkspaceFolder, file: string, caseId: string): Promise<unknown>;
}

export interface Panel {
  show(folder: vscode.WorkspaceFolder, route: Route, options?: { preserveFocus?: boolean }): Promise<void>;
  /** Call it for every event of every run. It does nothing while the panel is closed. */
  onRunEvent(folder: vscode.WorkspaceFolder, event: RunEvent): void;
}

export function registerPanel(_context: vscode.ExtensionContext, _host: PanelHost): Panel {
  return { show: () => Promise.reject(new Error("The panel is not built yet.")), onRunEvent() {} };
}
