import { resolve } from "node:path";
import { describeEstimate, needsConfirmation } from "../../core/estimate.js";
import { clip, formatCount, formatUsd, plural } from "../../core/wording.js";
import { isWithin, pathKey } from "../../engine/editor-engine.js";
import type { RunPlan } from "../../engine/engine.js";
import type { DownloadProgress } from "../../workspace/benchmarks/download-benchmark.js";
import { describeModels } from "../describe-state.js";
import type { Project } from "../projects/project.js";
import { confirm, requireTrust, showSetting, tell, withCancel, withoutLinks } from "../prompts.js";
import type { Task } from "./tasks.js";

import vscode = require("vscode");

/** Asks only above 200 calls or $1, counted over everything that one click starts. */
export async function confirmSpending(plans: RunPlan[], mayEndEarly: boolean): Promise<boolean> {
  const estimates = await Promise.all(plans.map((plan) => plan.estimate()));
  const calls = estimates.reduce((sum, estimate) => sum + estimate.calls, 0);
  const known = estimates.reduce((sum, estimate) => sum + estimate.priced_usd, 0);
  const [first] = estimates;
  if (!first || !needsConfirmation({ ...first, calls, priced_usd: known })) return true;

  const priced = estimates.every(({ cost_usd }) => cost_usd !== null);
  const price =
    known > 0 ? ` for ${priced ? "about" : "over"} ${formatUsd(known)}` : priced ? "" : " at an unknown price";
  const detail = estimates.map((estimate, at) => {
    const runs = plans[at]?.jobs.map(({ run }) => run) ?? [];
    const names = (pick: (run: (typeof runs)[number]) => string) => describeModels([...new Set(runs.map(pick))]);
    return `${names(({ suite }) => suite.name)} on ${names(({ model }) => model)}: ${describeEstimate(estimate)}.`;
  });
  const question = `Make ${mayEndEarly ? "up to " : ""}${plural(calls, "call")}${price}?`;
  return confirm(question, [...detail, ...plans.flatMap(notesToTell)].join("\n"), "Run");
}

/** A test file's warnings are in the Problems view already. */
export const notesToTell = ({ notes }: RunPlan) => notes.filter((note) => !/^.+:\d+:\d+: /.test(note));

/** Lets a race take the replies that are stored. False, if the user backs out. */
export async function offerStoredReplies(plan: RunPlan): Promise<boolean> {
  if (plan.request.shuffleSeed === undefined || plan.request.reuse) return true;
  const stored = await plan.storedForRace();
  if (stored === 0) return true;
  const question = `Use the ${plural(stored, "stored reply", "stored replies")}?`;
  const detail = "The same requests were answered before, so only the rest need be bought.";
  const use = "Use Stored Replies";
  const answer = await vscode.window.showInformationMessage(question, { modal: true, detail }, use, "Ask Again");
  plan.request.reuse = answer === use;
  return answer !== undefined;
}

/**
 * Test files and prompts are read from the editor, but the user's code runs in another process, which reads the disk.
 * So code, and what it `depends_on`, is saved before it is tested, as it is for any other test in VS Code.
 */
export async function saveCode({ project, request }: Task): Promise<void> {
  const unsaved = vscode.workspace.textDocuments.filter(({ isDirty, uri }) => isDirty && uri.scheme === "file");
  if (unsaved.length === 0 || !vscode.workspace.getConfiguration("testing").get("saveBeforeTest")) return;
  const entries = (request.files ?? []).flatMap(
    (path) => project.catalog.entryAt(resolve(project.root, String(path))) ?? [],
  );
  const models = (request.models ?? project.choices.models ?? []).map(String);
  let runsCode = models.some((name) => CODE.test(name) || name.startsWith("exec:"));
  for (const entry of entries) {
    const { targets, cases } = await entry.list();
    runsCode ||= targets.some(({ kind }) => kind !== "model");
    runsCode ||= cases.some(({ files }) => files.some((file) => CODE.test(file)));
  }
  const isRead = (path: string) =>
    (CODE.test(path) && isWithin(project.root, path)) || entries.some(({ files }) => files.code.has(pathKey(path)));
  if (runsCode) await Promise.all(unsaved.filter(({ uri }) => isRead(uri.fsPath)).map((document) => document.save()));
}

const CODE = /\.([cm]?[jt]sx?|py|rb|go|sh|php)(#|$)/i;

/** Fetches a benchmark's data with progress, showing its licence. True when all of it has come. */
export async function download(project: Project, benchmark: string, subjects?: string[]): Promise<boolean> {
  if (!requireTrust()) return false;
  const aborter = new AbortController();
  const cancel = () => aborter.abort();
  const result = await withCancel(`Downloading ${benchmark}`, cancel, async (report) => {
    const onProgress = ({ done, total, licence }: DownloadProgress) =>
      report(`${formatCount(done)} of ${plural(total, "subject")}. Licence: ${licence}`, done / total || 0);
    try {
      return await project.engine.download(benchmark, { signal: aborter.signal, subjects, onProgress });
    } catch (thrown) {
      if (!aborter.signal.aborted) throw thrown;
    } finally {
      project.settingsChanged();
    }
  });
  if (!result) return false;

  const { downloaded, failed, licence } = result;
  const [first] = failed;
  if (!first) {
    tell(`Downloaded ${plural(downloaded.length, "subject")} of ${benchmark}. Licence: ${licence}`);
    return true;
  }
  const names = clip(failed.map(({ subject }) => subject).join(", "), 120);
  const message = `${plural(failed.length, "subject")} of ${benchmark} did not come (${names}). ${first.message}`;
  const pressed = await vscode.window.showErrorMessage(withoutLinks(message), "Try Again", "Set a Mirror");
  if (pressed === "Set a Mirror") await showSetting("mirror", true);
  return pressed === "Try Again" && download(project, benchmark, subjects);
}
