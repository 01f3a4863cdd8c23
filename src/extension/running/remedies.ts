import { messageOf, type Remedy, UsageError } from "../../core/errors.js";
import { ProblemsError } from "../../core/problem.js";
import { isMeasurement, type Stop } from "../../core/run.js";
import { describePick, describeTotals, plural, THE_RATER } from "../../core/wording.js";
import { isBinaryFile, SETTINGS } from "../../engine/editor-engine.js";
import type { RunPlan } from "../../engine/engine.js";
import type { FileProblem } from "../../formats/suite-file.js";
import type { FinishedRun, RunRequest } from "../../workspace/planning/run-request.js";
import type { SettingName } from "../../workspace/settings/settings.js";
import { log } from "../lifetime.js";
import { askForKey, askToAllowHost, openDotEnv, originOf } from "../models/key-prompts.js";
import { selectModels, selectRater } from "../models/model-picker.js";
import { reveal, showCases } from "../positions.js";
import { type Buttons, execute, showSetting, tell } from "../prompts.js";
import { download, notesToTell } from "./before-run.js";
import type { Task } from "./tasks.js";

import vscode = require("vscode");

/** Does again what failed, with this change to its request. */
export type Retry = (change?: RunRequest) => unknown;

/** Shows what went wrong with a button that fixes it, and then carries on with what the user was doing. */
export async function offerRemedy(thrown: unknown, task: Task, retry: Retry): Promise<void> {
  const remedy = thrown instanceof UsageError ? thrown.remedy : undefined;
  if (remedy?.action === "allow-host") {
    if (await askToAllowHost(task.project, remedy.host, remedy.variable)) await retry();
    return;
  }
  log.error(thrown instanceof Error && !(thrown instanceof UsageError) ? thrown : messageOf(thrown));
  const problems: FileProblem[] = thrown instanceof ProblemsError ? thrown.problems : [];
  const [first] = problems;
  const unclear = problems.find(({ aboutColumns }) => aboutColumns);
  const more = problems.length > 1 ? ` (and ${plural(problems.length - 1, "more problem")})` : "";
  const line = first && !isBinaryFile(first.file) ? `, line ${first.line}` : "";
  const message = first
    ? `${vscode.workspace.asRelativePath(first.file)}${line}: ${first.message}${more}`
    : messageOf(thrown);
  tell(message, "Error", {
    ...(unclear && { "Choose the Columns": () => showCases(vscode.Uri.file(unclear.file)) }),
    ...(message.startsWith(THE_RATER) && buttonsFor({ action: "pick-rater" }, task, retry)),
    ...(remedy ? buttonsFor(remedy, task, retry) : { "Show Log": () => log.show() }),
  });
}

export async function reportEnding(task: Task, plan: RunPlan, finished: FinishedRun[], retry: Retry): Promise<void> {
  for (const { header } of finished) log.info(`${header.id}: ${describeTotals(header.summary)}`);
  for (const pick of plan.picks) log.info(describePick(pick));
  for (const note of plan.notes) log.warn(note);
  const notes = notesToTell(plan);
  if (notes.length > 0) tell(notes.join(" "), "Warning");

  const stopped = finished.find(({ header }) => header.stop && header.stop.kind !== "cancelled")?.header;
  if (!stopped?.stop) return;
  log.error(stopped.stop.message);
  if (stopped.stop.kind === "budget" && isMeasurement(stopped)) {
    const resume = () => execute("evallens.resume", { project: task.project, header: stopped });
    return tell(stopped.stop.message, "Error", { "Resume with Another Budget": resume });
  }
  // What was bought before the stop is kept, so the run goes on from there.
  const rest = finished.some(({ header }) => header.summary.total > 0) ? await plan.rest(finished) : undefined;
  const goOn: Retry = (change) => retry(change ?? rest);
  // With another rater it is another run, which cannot resume this one but can use its replies.
  const rateAgain = () => retry({ reuse: true, resume: undefined });
  tell(stopped.stop.message, "Error", {
    ...(stopped.stop.message.startsWith(THE_RATER) && buttonsFor({ action: "pick-rater" }, task, rateAgain)),
    ...buttonsForStop(stopped.stop, task, plan, goOn),
    [rest ? "Resume" : "Try Again"]: () => goOn(),
  });
}

function buttonsForStop({ kind, message }: Stop, task: Task, plan: RunPlan, retry: Retry): Buttons {
  const buttons = (remedy: Remedy) => buttonsFor(remedy, task, retry);
  if (kind === "budget") return buttons({ action: "open-settings", setting: "budget" });
  if (kind === "auth") {
    // A key in .env outranks a stored one, so storing another would change nothing.
    if (message.includes("(from .env)")) return { "Open .env": () => openDotEnv(task.project, "_KEY") };
    const targets = plan.jobs.flatMap(({ job, graders }) => [job.target, ...graders]);
    const origins = targets.flatMap(({ settings }) => originOf(String(settings?.endpoint)) ?? []);
    const origin = origins.find((candidate) => message.includes(new URL(candidate).host));
    if (message.includes("(from environment)")) return {};
    return { "Set API Key": async () => (await askForKey(task.project, origin)) && retry() };
  }
  if (kind !== "unknown_model" && kind !== "unreachable") return { "Show Log": () => log.show() };
  return message.startsWith(THE_RATER) ? {} : buttons({ action: "pick-model" });
}

function buttonsFor(remedy: Remedy, task: Task, retry: Retry): Buttons {
  const { project, request } = task;
  const pickModel = {
    "Select Model": async () => {
      if (request.shuffleSeed !== undefined) return raceAgain(task);
      const models = await selectModels(project, { forBenchmark: request.benchmark !== undefined });
      if (models) await retry({ models: models.length > 0 ? models : undefined, resume: undefined });
    },
  };
  switch (remedy.action) {
    case "set-key":
      return { "Set API Key": async () => (await askForKey(project, remedy.origin)) && retry(), ...pickModel };
    case "pick-model":
      return pickModel;
    case "pick-rater":
      return { "Select Rater": async () => (await selectRater(project)) && retry() };
    case "add-cases": {
      const wanted = { project, file: request.files?.[0], count: remedy.count };
      const add = async () => (await execute("evallens.generateCases", wanted)) && retry();
      return { [`Generate ${remedy.count} Cases`]: add };
    }
    case "download":
      return { Download: async () => (await download(project, remedy.benchmark, request.subjects)) && retry() };
    case "open-file":
      return { "Go to Problem": () => reveal(remedy) };
    case "open-settings":
      return {
        "Open Setting": () => openSetting(task, remedy.setting),
        ...(remedy.setting === "prices" && { "Update Prices": () => execute("evallens.updatePrices") }),
      };
    case "allow-host":
      return {};
  }
}

/** A race needs two models, and its own pickers ask for them. */
function raceAgain({ project, request: { benchmark, subjects, files } }: Task): Thenable<unknown> {
  const subject = benchmark === undefined ? vscode.Uri.file(String(files?.[0])) : { project, benchmark, subjects };
  return execute("evallens.race", subject);
}

/** Goes to wherever the value in force is set. */
async function openSetting(task: Task, setting: string): Promise<unknown> {
  const name = setting in SETTINGS ? (setting as SettingName) : undefined;
  if (name && (await task.project.engine.open()).sourceOf(name) === ".env")
    return openDotEnv(task.project, SETTINGS[name].variable);
  return showSetting(setting, name !== undefined && "endpoint" in SETTINGS[name]);
}
