import vscode = require("vscode");

/** A Run lens is on screen, so our code for running is loaded before it is clicked. Nothing is called. */
export function loadEngineSoon(callsModels: boolean): void {
  if (!vscode.workspace.isTrusted) return;
  setTimeout(async () => {
    await import("../../workspace/execute-plan.js");
    if (callsModels) setTimeout(() => import("openai"));
  }, 300);
}
