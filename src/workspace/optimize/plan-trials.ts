import { resolve } from "node:path";
import { UsageError } from "../../core/errors.js";
import { exampleOf } from "../../core/optimize/examples.js";
import type { Case } from "../../core/suite.js";
import type { StandIn } from "../../core/target-spec.js";
import { listSome } from "../../core/wording.js";
import { readSuiteFile } from "../../formats/read-suite-file.js";
import { variablesIn } from "../../formats/variables.js";
import { standInsFor } from "../../targets/scripts/stand-in.js";
import { unchanging, withText } from "../disk-files.js";
import { relativeName } from "../file-paths.js";
import { type Plan, type PlannedJob, planRun } from "../planning/plan-run.js";
import type { RunRequest } from "../planning/run-request.js";
import type { Targets } from "../targets/open-targets.js";
import type { Workspace } from "../workspace.js";
import { findPrompt } from "./find-prompt.js";
import type { Trial } from "./trial-runs.js";

/** Finds the prompt and the cases that use it, and gives the means to run them with any other. Writes to no file of the user's. */
export async function planTrials(given: Workspace, request: RunRequest, targets: Targets, named?: string) {
  // The suite is read again for each prompt, and an edit meanwhile must not count for or against one.
  const workspace = { ...given, files: unchanging(given.files) };
  const path = resolve(workspace.root, String(request.files?.[0]));
  // Each plan would close them, and they serve every prompt.
  const shared = { ...targets, close: async () => {} };
  const file = await readSuiteFile(path, workspace.files);
  const whole = await planRun(workspace, { ...request, files: [file] }, { targets: shared });
  const appFiles = whole.jobs.flatMap(({ job: { target } }) => ("files" in target ? (target.files as string[]) : []));
  const site = await findPrompt(workspace, file, named, appFiles);
  const name = relativeName(workspace, site.path);
  if (!site.text) throw new UsageError(`${name} is empty. Write a first prompt there.`);
  if (workspace.secrets.occurIn(site.text))
    throw new UsageError(`${name} holds a secret, which a writer must not see.`);

  const planWith = async (prompt: string, standIn?: StandIn) => {
    const files = withText(workspace.files, site.path, site.fileWith(prompt));
    const open: Targets["open"] = (spec, ...rest) =>
      targets.open(standIn && spec.kind === "function" ? { ...spec, standIn } : spec, ...rest);
    const read = site.readByApp ? file : await readSuiteFile(path, files);
    return planRun({ ...workspace, files }, { ...request, files: [read] }, { targets: { ...shared, open } });
  };
  // Whatever the format, a case uses the prompt if another prompt changes what it sends.
  const probe = site.readByApp ? undefined : await planWith(`${site.text}\nAnd so on.`);
  const variables = variablesIn(site.text);
  const users = whole.jobs.flatMap((planned) => {
    const isSent = (variable: string) => planned.job.target.kind === "system" || variables.includes(variable);
    const probed = [...(sameJob(probe, planned)?.job.suite.cases ?? [])];
    const examples = [...planned.job.suite.cases].flatMap((testCase, place) => {
      const other = probed[place] ?? testCase;
      const uses = site.readByApp ? planned.job.target.settings?.function : asked(testCase) !== asked(other);
      // A person's verdict, or one among rival prompts, cannot be had in a trial.
      const unscorable = testCase.checks?.some((check) => check.name === "review" || check.needsRivals);
      const cannotPass = unscorable || testCase.invalid !== undefined;
      return uses && !cannotPass ? exampleOf(testCase, place, isSent) : [];
    });
    return examples.length > 0 ? { planned, examples } : [];
  });
  const [first] = users;
  if (!first) {
    const why = site.readByApp
      ? " Only a function in a JavaScript or Python file can be given a copy in its place."
      : "";
    throw new UsageError(`No case of ${relativeName(workspace, path)} that can be scored here uses ${name}.${why}`);
  }
  const models = [...new Set(users.map(({ planned }) => planned.run.model))];
  if (models.length > 1) {
    const message = `A prompt is improved for one model. Name one of ${listSome(models)} with --model.`;
    throw new UsageError(message, { action: "pick-model" });
  }
  const { planned, examples } = first;
  if (users.length > 1)
    whole.notes.push(`${name} is improved with the first prompt that uses it, ${planned.run.template}.`);

  const standIns = standInsFor(site.path);
  const trials = new Map<string, Promise<Trial>>();
  const open = async (prompt: string): Promise<Trial> => {
    // The current prompt has a stand-in too, which shows whether the app reads it before a writer is paid.
    const standIn = site.readByApp ? standIns.make(site.fileWith(prompt)) : undefined;
    const plan = prompt === site.text && !standIn ? whole : await planWith(prompt, standIn);
    const { job } = sameJob(plan, planned) ?? {};
    const cases = [...(job?.suite.cases ?? [])];
    const problem = examples.map(({ place }) => cases[place]?.invalid).find(Boolean);
    if (!job || problem || plan.jobs.length !== whole.jobs.length)
      throw new UsageError(problem ?? "It would be read as more than one prompt.");
    // A judge is checked once, not once for each prompt.
    const trial = { job: { ...job, beforeBuying: planned.job.beforeBuying }, cases };
    if (!standIn) return trial;
    const confirmUse = () => {
      if (standIn.wasRead()) return;
      const ways = "It may use another file, write this one itself, or read it in another process or in native code";
      throw new UsageError(
        `${job.target.name} never read the stand-in for ${name}, so no other prompt can be tried. ${ways}.`,
      );
    };
    return { ...trial, confirmUse };
  };
  const trialOf = (prompt: string) => {
    const trial = trials.get(prompt) ?? open(prompt);
    trials.set(prompt, trial);
    return trial;
  };
  // A prompt that was refused is not among them, and must never be rendered.
  const forget = async (prompt: string) => {
    const trial = await trials.get(prompt)?.catch(() => undefined);
    trials.delete(prompt);
    if (site.readByApp) await trial?.job.target.close?.();
  };
  const close = () => targets.close().finally(standIns.remove);
  return {
    site,
    settings: file.settings,
    plan: { ...whole, jobs: [planned], close },
    planned,
    examples,
    trialOf,
    forget,
  };
}

const asked = ({ system, input, history, turns }: Case) =>
  JSON.stringify([system, input, history, turns?.map((turn) => turn.input)]);

const sameJob = (plan: Plan | undefined, { run: { model, template } }: PlannedJob) =>
  plan?.jobs.find(({ run }) => run.model === model && run.template === template);
