import { clip } from "../core/wording.js";

import vscode = require("vscode");

/** Buttons by their labels. */
export type Buttons = Record<string, () => unknown>;

/** A notification with no button is cut off after one line, so a longer one gets a button. */
export function tell(
  message: string,
  severity: "Information" | "Warning" | "Error" = "Information",
  buttons: Buttons = {},
): undefined {
  const labels = Object.keys(buttons);
  if (labels.length === 0 && message.length > ONE_LINE) labels.push("OK");
  void vscode.window[`show${severity}Message`](withoutLinks(clip(message, LONGEST)), ...labels).then(
    (pressed) => pressed && buttons[pressed]?.(),
  );
}

const ONE_LINE = 50;
const LONGEST = 900;

/** A dialog with one way forward. */
export async function confirm(question: string, detail: string, yes: string): Promise<boolean> {
  return (await vscode.window.showWarningMessage(question, { modal: true, detail }, yes)) === yes;
}

/** One of the choices, whose words are shown as plain text. */
export async function pick<Choice>(
  choices: readonly Choice[],
  describe: (choice: Choice) => vscode.QuickPickItem,
  options: vscode.QuickPickOptions,
): Promise<Choice | undefined> {
  const items = choices.map((choice) => ({ choice, ...asText(describe(choice)) }));
  return (await vscode.window.showQuickPick(items, options))?.choice;
}

function asText({ label, description = "", detail }: vscode.QuickPickItem): vscode.QuickPickItem {
  return { label: withoutIcons(label), description: withoutIcons(description), detail: detail && withoutIcons(detail) };
}

/** Shows a spinner in the status bar until the work is done. */
export function inBackground<Value>(title: string, work: Promise<Value>): Thenable<Value> {
  return vscode.window.withProgress({ location: vscode.ProgressLocation.Window, title }, () => work);
}

/** Shows a notification with progress and a Cancel button until the work is done. */
export function withCancel<Value>(
  title: string,
  cancel: () => unknown,
  work: (report: (message: string, share: number) => void) => Promise<Value>,
) {
  const options = { location: vscode.ProgressLocation.Notification, title: withoutLinks(title), cancellable: true };
  return vscode.window.withProgress(options, (progress, token) => {
    token.onCancellationRequested(cancel);
    let shown = 0;
    return work((message, share) => {
      progress.report({ message: withoutLinks(message), increment: 100 * (share - shown) || undefined });
      shown = share;
    });
  });
}

export const execute = vscode.commands.executeCommand;

/** A setting of the machine's is not among the user's settings in a remote window, but among the remote side's. */
export function showSetting(name: string, isOfMachine: boolean): Thenable<unknown> {
  const query = `evallens.${name}`;
  const isRemote = isOfMachine && vscode.env.remoteName;
  return execute(isRemote ? "workbench.action.openRemoteSettings" : "workbench.action.openSettings", { query });
}

/** Every handler that can call a model, an endpoint or the user's code asks this first: a hidden command can still be run. */
export function requireTrust(): boolean {
  if (vscode.workspace.isTrusted) return true;
  const manage = { "Manage Workspace Trust": () => execute("workbench.trust.manage") };
  tell("EvalLens runs nothing in a workspace that you have not trusted.", "Warning", manage);
  return false;
}

export function trusted<Given>(handle: (given: Given) => unknown) {
  return (given: Given) => requireTrust() && handle(given);
}

/** For lenses, pickers, test items and the status bar, where `$(name)` would become an icon. */
export function withoutIcons(text: string): string {
  return text.replaceAll("$(", "$\u200b(");
}

/** For notifications, progress and prompts, where `[label](command:…)` would become a link that runs a command. */
export function withoutLinks(text: string): string {
  return withoutIcons(text).replaceAll("](", "]\u200b(");
}
