import * as vscode from "vscode";
import { registerPanel } from "./panel/results-panel.js";

export function activate(context: vscode.ExtensionContext): void {
  const notYet = () => Promise.reject(new Error("Running from the editor is not built yet."));
  const panel = registerPanel(context, {
    async workspace(folder) {
      const { openWorkspace } = await import("../workspace/workspace.js");
      return openWorkspace({ root: folder.uri.fsPath });
    },
    run: notYet,
    revealCase: notYet,
  });
  const show = (command: string, view: "leaderboard" | "failures" | "compare" | "reports") =>
    vscode.commands.registerCommand(command, () => {
      const folder = vscode.workspace.workspaceFolders?.[0];
      return folder && panel.show(folder, { view });
    });
  context.subscriptions.push(
    show("evallens.showLeaderboard", "leaderboard"),
    show("evallens.showFailures", "failures"),
    show("evallens.showCompare", "compare"),
    show("evallens.showReports", "reports"),
  );
}
