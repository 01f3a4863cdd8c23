import vscode = require("vscode");

import { basename } from "node:path";
import { formatChange, formatRange } from "../../core/wording.js";
import { isPromptFile } from "../../engine/editor-engine.js";
import type { OptimizationPlan } from "../../engine/engine.js";
import type { PromptEdit } from "../../workspace/optimize/find-prompt.js";
import type { FinishedOptimization } from "../../workspace/optimize/plan-optimization.js";
import { keep, log } from "../lifetime.js";
import { confirm, execute, requireTrust, tell } from "../prompts.js";
import { type RunOptions, runner } from "../running/runner.js";
import { type Given, testFileFor } from "./subject.js";

export const improveCommands = {
  improvePrompt,
  acceptPrompt: (uri?: vscode.Uri) => settle(uri, accept),
  discardPrompt: (uri?: vscode.Uri) => settle(uri, async () => true),
};

/** Improve This Prompt: from a prompt file, or from a test file for the one prompt that it has. */
async function improvePrompt(given: Given): Promise<unknown> {
  const uri = given ?? vscode.window.activeTextEditor?.document.uri;
  const prompt =
    uri instanceof vscode.Uri && uri.scheme === "file" && isPromptFile(uri.fsPath) ? uri.fsPath : undefined;
  const subject = requireTrust() && (await testFileFor(given));
  if (!subject) return;
  const { project, entry } = subject;
  const options: RunOptions = {
    async plan({ models }, flags) {
      const planned = (resume: boolean) =>
        project.engine.planOptimization({ file: entry.path, prompt, models, resume }, flags);
      const plan = await planned(false);
      if (!plan.wasDone || !(await wantsLastResult())) return plan;
      await plan.close();
      return planned(true);
    },
    async execute(plan, { signal }, onProgress) {
      const result = await (plan as OptimizationPlan).optimize({ signal, onProgress });
      await announce(result, () => runner.run([task], options));
      return [];
    },
  };
  const task = { project, request: { files: [entry.path], repeat: 1 } };
  return runner.run([task], options);
}

async function wantsLastResult(): Promise<boolean> {
  const detail = "Its replies are stored, so what is unchanged need not be bought again.";
  const [last, anew] = [{ title: "Use Stored Replies" }, { title: "Start Again", isCloseAffordance: true }];
  const question = "This prompt has been through a search before.";
  return (await vscode.window.showInformationMessage(question, { modal: true, detail }, last, anew)) === last;
}

async function announce(result: FinishedOptimization, again: () => unknown): Promise<void> {
  const { describeCosts, describeOptimization } = await import("../../core/optimize/optimization.js");
  const { edit, stop, test, proposals } = result;
  const [verdict, ...details] = describeOptimization(result);
  const said = [verdict, ...details].join(" ");
  for (const { outcome, reason, prompt } of proposals) log.info(`A proposal was ${outcome}. ${reason}\n${prompt}`);
  log.info(said);
  if (stop?.kind === "cancelled")
    return tell("Stopped. Improve This Prompt goes on from here, and buys nothing twice.");
  if (stop) return tell(verdict, "Error", { Resume: again, "Select Rater": () => execute("evallens.selectRater") });
  if (!edit || !test) return tell(said, "Information", { "Show Proposals": () => log.show() });

  if (!provider) {
    const provideTextDocumentContent = (uri: vscode.Uri) => offered.get(uri.toString())?.after ?? "";
    provider = vscode.workspace.registerTextDocumentContentProvider(SCHEME, { provideTextDocumentContent });
    keep(provider);
  }
  const file = vscode.Uri.file(edit.path);
  const uri = file.with({ scheme: SCHEME, query: String(Date.now()) });
  offered.set(uri.toString(), edit);
  // The notification goes away after a while, and the figures are needed for as long as the diff is read.
  const gain = `${formatChange(test.gain.mean)} (${formatRange(test.gain.interval, formatChange)})`;
  const title = `${basename(edit.path)}: gain ${gain}, cost per case ${describeCosts(test)}`;
  await execute("vscode.diff", file, uri, title, { preview: false });
  tell(said, "Information", {
    Accept: () => improveCommands.acceptPrompt(uri),
    Discard: () => improveCommands.discardPrompt(uri),
  });
}

const SCHEME = "evallens-improved";
/** By the address of the diff's right side. */
const offered = new Map<string, PromptEdit>();
let provider: vscode.Disposable | undefined;

/** Closes the diff once `decide` has dealt with its edit. From the palette, it is the diff that is showing. */
async function settle(given: vscode.Uri | undefined, decide: (edit: PromptEdit) => Promise<boolean>): Promise<void> {
  const rightOf = (tab?: vscode.Tab) => tab?.input instanceof vscode.TabInputTextDiff && tab.input.modified.toString();
  const { tabGroups } = vscode.window;
  const key = given?.scheme === SCHEME ? given.toString() : rightOf(tabGroups.activeTabGroup.activeTab) || "";
  const edit = offered.get(key);
  if (!edit) return tell("This proposal is no longer open.");
  if (!(await decide(edit))) return;
  offered.delete(key);
  await tabGroups.close(tabGroups.all.flatMap(({ tabs }) => tabs.filter((tab) => rightOf(tab) === key)));
}

/** As an edit of the open document, so that Undo takes it back. */
async function accept({ path, before, after }: PromptEdit): Promise<boolean> {
  const document = await vscode.workspace.openTextDocument(path);
  const { isDirty } = document;
  const text = document.getText();
  const detail = "The proposal was made from the earlier text, so your changes since then would be lost.";
  const isSame = text.replaceAll("\r\n", "\n") === before.replaceAll("\r\n", "\n");
  if (!isSame && !(await confirm(`${basename(path)} has changed. Replace it?`, detail, "Replace"))) return false;
  const editor = await vscode.window.showTextDocument(document, { preview: false });
  const whole = new vscode.Range(0, 0, document.lineCount, 0);
  const edited = await editor.edit((builder) => builder.replace(whole, after));
  if (edited && !isDirty) await document.save();
  return edited;
}
