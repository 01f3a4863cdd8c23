import vscode = require("vscode");

import { DEFAULT_COUNT, describeDropped, describeGeneration } from "../../core/generate/generation.js";
import { plural } from "../../core/wording.js";
import { isTestFile } from "../../engine/editor-engine.js";
import type { GenerationPlan } from "../../engine/engine.js";
import type { FileEdit } from "../../workspace/editing/change-cases.js";
import type { GenerateRequest } from "../../workspace/generate/plan-generation.js";
import { applyEdit } from "../file/apply-edit.js";
import { isPromptOf } from "../file/prompt-lenses.js";
import { log } from "../lifetime.js";
import { reveal } from "../positions.js";
import type { Project } from "../projects/project.js";
import { projects } from "../projects/projects.js";
import { execute, pick, requireTrust, tell } from "../prompts.js";
import { type RunOptions, runner } from "../running/runner.js";
import { type Given, testFileFor } from "./subject.js";

export const generateCommands = { createTests, generateCases };

/** Create Tests for This Prompt. A prompt that has a test file already gets more cases there. */
async function createTests(given?: vscode.Uri): Promise<unknown> {
  const uri = given instanceof vscode.Uri ? given : vscode.window.activeTextEditor?.document.uri;
  if (uri?.scheme !== "file") return tell("Open the file that holds your prompt, saved in a folder, and try again.");
  if (!requireTrust()) return;
  await projects.searched();
  for (const user of projects.using(uri))
    if (isTestFile(uri.fsPath) || (await isPromptOf(user, uri.fsPath))) return generateCases(user);
  return generate(projects.owning(uri), { file: uri.fsPath });
}

/** Generate Cases. With a `count` it asks nothing. True once cases have been added. */
async function generateCases(given: Given | Enough): Promise<boolean | undefined> {
  if (given && "count" in given) return generate(given.project, { file: given.file, count: given.count });
  const subject = requireTrust() && (await testFileFor(given));
  if (!subject) return;
  const choices = SOURCES.flatMap((source) => [DEFAULT_COUNT, 30, 100].map((count) => ({ count, ...source })));
  const describe = ({ count, from, description }: (typeof choices)[number]) => ({
    label: plural(count, "case") + from,
    description,
  });
  const choice = await pick(choices, describe, { placeHolder: `Add to ${subject.entry.suite.name}` });
  if (!choice) return;
  const { project, entry } = subject;
  const dialog = { title: "Documents to ask about", canSelectMany: true, defaultUri: project.folder.uri };
  const documents = choice.opens ? await vscode.window.showOpenDialog({ ...dialog, ...choice.opens }) : [];
  if (!documents) return;
  return generate(project, { file: entry.path, count: choice.count, from: documents.map(({ fsPath }) => fsPath) });
}

/** On Windows and Linux a dialog takes files or folders, and never both. */
const SOURCES = [
  { from: "", description: "for rules that no case covers yet" },
  { from: " from documents…", description: "questions that your files answer", opens: {} },
  {
    from: " from a folder…",
    description: "questions that its documents answer",
    opens: { canSelectFiles: false, canSelectFolders: true },
  },
];

/** What another command needs added before it can go on. */
type Enough = { project: Project; file: string; count: number };

async function generate(project: Project, request: GenerateRequest): Promise<boolean> {
  let hasAdded = false;
  const options: RunOptions = {
    plan: ({ models }, flags) => project.engine.planGeneration({ ...request, models }, flags),
    async execute(planned, { signal }, onProgress) {
      const plan = planned as GenerationPlan;
      const result = await plan.generate({ signal, onProgress, apply: applyAndShow });
      const { added, dropped, stop } = result;
      const message = describeGeneration(result);
      log.info([message, ...dropped.map(describeDropped)].join("\n"));
      const why = dropped.length > 0 && { "Show Dropped": () => log.show() };
      const again = () => runner.run([task], options);
      hasAdded = added.length > 0;
      if (stop?.kind === "cancelled") tell("Stopped. Asking again goes on from here, and buys nothing twice.");
      else if (hasAdded) {
        const run = () => execute("evallens.run", vscode.Uri.file(plan.path));
        tell(message, stop ? "Warning" : "Information", { "Run All": run, ...why });
      } else
        tell(message, "Error", { "Try Again": again, "Select Rater": () => execute("evallens.selectRater"), ...why });
      return [];
    },
  };
  // With its count, so that it is not taken for a second click on Run All.
  const task = { project, request: { files: [request.file], limit: request.count ?? DEFAULT_COUNT } };
  await runner.run([task], options);
  return hasAdded;
}

async function applyAndShow(change: FileEdit): Promise<void> {
  await applyEdit(change);
  const line = change.before.slice(0, change.edit.start).split("\n").length;
  // The cases are in the file by now, so a failure to show it must not be told as one to write them.
  await reveal({ file: change.path, line, column: 1 }).catch(() => {});
}
