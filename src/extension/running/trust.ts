import vscode = require("vscode");

/** Every handler that can call a model, an endpoint or the user's code asks this first: a hidden command can still be run. */
export function requireTrust(): boolean {
  if (vscode.workspace.isTrusted) return true;
  void vscode.window
    .showWarningMessage("EvalLens runs nothing in a workspace that you have not trusted.", "Manage Workspace Trust")
    .then((manage) => manage && vscode.commands.executeCommand("workbench.trust.manage"));
  return false;
}
