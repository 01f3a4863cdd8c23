import { startedTogether } from "../../core/run.js";
import { spentInAll } from "../../core/summary.js";
import { formatCost, plural } from "../../core/wording.js";
import type { RunRequest } from "../../workspace/planning/run-request.js";
import { projects } from "../projects/projects.js";
import { pick, tell } from "../prompts.js";
import type { ActiveRun } from "../running/active-run.js";
import { runner } from "../running/runner.js";
import { type Task, tasksFor } from "../running/tasks.js";
import { findUnfinished, type Unfinished, unfinishedRow } from "../views/rows.js";
import { askNumber, askRunOptions } from "./run-options.js";
import { actingOnEach, caseFor, type Subject, testFileFor } from "./subject.js";

export const runCommands = {
  run: actingOnEach(testFileFor, run),
  runInPlace: actingOnEach(testFileFor, (subjects) => run(subjects, {}, false)),
  runCase: actingOnEach(caseFor, run),
  runReusing: actingOnEach(testFileFor, (subjects) => run(subjects, { reuse: true })),
  runFailed: actingOnEach(testFileFor, (subjects) => runOnly(subjects, "failed")),
  runChanged: actingOnEach(testFileFor, (subjects) => runOnly(subjects, "changed")),
  runWithOptions: actingOnEach(testFileFor, runWithOptions),
  async runEverything() {
    await projects.searched();
    return projects.testFiles.length === 0 ? testFileFor(undefined) : runner.run(tasksFor(projects.testFiles));
  },
  runAgain: () => (runner.again ? runner.again() : tell("Nothing has been run in this window yet.")),
  cancel(given?: Partial<Subject>, selected = [given]) {
    const isPartOf = (active: ActiveRun, { entry, cases }: Partial<Subject> = {}) =>
      !entry || active.cases.get(entry)?.some((id) => !cases || cases.includes(id));
    const rows = given ? selected.filter((row) => row === given || row?.entry) : [undefined];
    return runner.cancel([...runner.active].filter((active) => rows.some((row) => isPartOf(active, row))));
  },
  resume,
};

function run(subjects: Subject[], extra?: RunRequest, showPanel = subjects.some(({ cases }) => !cases)) {
  return runner.run(tasksFor(subjects, extra), { showPanel });
}

async function runOnly(subjects: Subject[], only: "failed" | "changed") {
  const tasks: Task[] = [];
  const reasons = new Set<string>();
  for (const [entry, project] of new Map(subjects.map(({ entry, project }) => [entry, project]))) {
    const chosen = await entry.requestFor(only);
    if (typeof chosen === "string") reasons.add(chosen);
    else tasks.push(...tasksFor([{ project, entry, cases: chosen.cases }], { only: chosen.only }));
  }
  return tasks.length > 0 ? runner.run(tasks) : tell([...reasons].join(" "));
}

async function runWithOptions(subjects: Subject[]) {
  const listings = await Promise.all(subjects.map(({ entry }) => entry.list()));
  const tags = [...new Set(listings.flatMap(({ cases }) => cases.flatMap(({ tags = [] }) => tags)))];
  const chosen = await askRunOptions({ tags });
  const tasks = chosen && tasksFor(subjects, chosen.request).map((task) => ({ ...task, flags: chosen.flags }));
  return tasks && runner.run(tasks, { showPanel: true });
}

async function resume(given?: Unfinished, selected?: Unfinished[]) {
  const unfinished = await findUnfinished(projects.all);
  const chosen = selected ?? [(given?.header ? given : await pickUnfinished(unfinished)) ?? []].flat();
  if (chosen.length === 0) return;
  const own = unfinished.filter((run) =>
    chosen.some(({ project, header }) => project === run.project && header.id === run.header.id),
  );
  if (own.length === 0) return tell("That run has since been finished, or replaced by another.");
  const beside = unfinished.filter((run) =>
    own.some(({ project, header }) => project === run.project && startedTogether(run.header, header)),
  );
  const runs = [...new Set([...own, ...beside])];
  // A cap that was set for a run must not lapse unnoticed.
  const cap = own.every(({ header }) => header.settings.budget_usd === undefined) ? {} : await askNewBudget(runs);
  if (!cap) return;
  const tasks = runs.map(({ project, resume }) => ({ project, ...resume, flags: { ...resume.flags, ...cap } }));
  return runner.run(tasks, { showPanel: true });
}

async function askNewBudget(runs: Unfinished[]): Promise<{ budget: number } | undefined> {
  const left = runs.reduce((sum, run) => sum + run.left, 0);
  const spent = formatCost(spentInAll(runs.map(({ header }) => header.summary)));
  const prompt = `The most to spend on the ${plural(left, "case")} left, in US dollars. Spent so far: ${spent}.`;
  const budget = await askNumber("Resume with Another Budget", prompt, false);
  return budget === undefined ? undefined : { budget };
}

async function pickUnfinished(runs: Unfinished[]): Promise<Unfinished | undefined> {
  if (runs.length === 0) return tell("There is no unfinished run.");
  return pick(runs, (run) => unfinishedRow(run, projects.all.length > 1), { title: "Resume a Run" });
}
