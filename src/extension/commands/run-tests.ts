import vscode = require("vscode");

import { startedTogether } from "../../core/run.js";
import type { CatalogEntry } from "../../workspace/catalog/catalog-entry.js";
import type { Listing } from "../../workspace/catalog/listing.js";
import type { RunRequest } from "../../workspace/run-request.js";
import { withoutIcons } from "../plain-text.js";
import type { Project } from "../projects/project.js";
import type { Task } from "../running/runner.js";
import { findUnfinished, type Unfinished, unfinishedRow } from "../views/unfinished-tree.js";
import type { Commands, Services } from "./register-commands.js";
import { askNumber, askRunOptions } from "./run-options.js";
import { caseFor, type Given, type Subject, testFileFor } from "./subject.js";

export function runCommands({ projects, runner }: Services): Commands {
  const run = (subject: Subject | undefined, extra?: RunRequest, showPanel = !subject?.cases) =>
    subject && runner.run(tasksFor([subject], extra), { showPanel });

  const runSome =
    (choose: (listing: Listing) => string[] | Promise<string[]>, none: string, skipPassed = false) =>
    async (given: Given) => {
      const subject = await testFileFor(projects, given);
      if (!subject) return;
      const listing = await subject.entry.list();
      const cases = await choose(listing);
      if (cases.length === 0) return void vscode.window.showInformationMessage(none);
      // When that is every case it is a whole run, which can be compared and be a baseline.
      const spares = skipPassed && cases.some((id) => listing.rowsOf(id).some(({ status }) => status === "passed"));
      const whole = cases.length === listing.cases.length && !spares;
      return run({ ...subject, cases: whole ? undefined : cases }, spares ? { skipPassed } : {}, false);
    };

  return {
    run: async (given: Given) => run(await testFileFor(projects, given)),
    runInPlace: (subject: Subject) => run(subject, {}, false),
    runCase: async (given: Given) => run(await caseFor(projects, given)),
    runReusing: async (given: Given) => run(await testFileFor(projects, given), { reuse: true }),
    runFailed: runSome((listing) => listing.failing(), "No case of this file has failed.", true),
    runChanged: runSome(async (listing) => {
      const { stale, notRun } = await listing.standing();
      return [...stale, ...notRun];
    }, "Every case of this file has an up-to-date result."),

    async runEverything() {
      await projects.searched();
      if (projects.testFiles.length === 0) return testFileFor(projects, undefined);
      return runner.run(tasksFor(projects.testFiles));
    },

    async runWithOptions(given: Given) {
      const subject = await testFileFor(projects, given);
      const tags = subject && [...new Set((await subject.entry.list()).cases.flatMap(({ tags = [] }) => tags))];
      const chosen = subject && (await askRunOptions({ tags }));
      if (!subject || !chosen) return;
      const tasks = tasksFor([subject], chosen.request).map((task) => ({ ...task, flags: chosen.flags }));
      return runner.run(tasks, { showPanel: true });
    },

    runAgain: () =>
      runner.again
        ? runner.again()
        : void vscode.window.showInformationMessage("Nothing has been run in this window yet."),

    cancel(given?: Partial<Subject>) {
      const { entry, cases } = given ?? {};
      const holds = (ids?: string[]) => ids !== undefined && (!cases || ids.some((id) => cases.includes(id)));
      return runner.cancel([...runner.active].filter((active) => !entry || holds(active.cases.get(entry))));
    },

    async resume(given?: Unfinished) {
      const chosen = given?.header
        ? given
        : await pickUnfinished(await findUnfinished(projects), projects.all.length > 1);
      if (!chosen) return;
      const { requestToResume } = await import("../../workspace/earlier-attempt.js");
      const { project, header } = chosen;
      const together = (await findUnfinished(projects)).filter(
        (other) => other.project === project && other.header.id !== header.id && startedTogether(other.header, header),
      );
      const tasks = [header, ...together.map((other) => other.header)].map((run) => ({
        project,
        ...requestToResume(run),
      }));
      // A cap that was set for the run must not lapse unnoticed.
      if (header.settings.budget_usd !== undefined) {
        const budget = await askNumber(
          "Resume",
          `The most to spend from here on, in US dollars. The run had ${header.settings.budget_usd}.`,
          false,
        );
        if (budget === undefined) return;
        for (const task of tasks) task.flags = { ...task.flags, budget: budget / tasks.length };
      }
      return runner.run(tasks, { showPanel: true });
    },
  };
}

/** A folder's whole files go in one request, so that they share its budget and its pace. */
export function tasksFor(subjects: Subject[], extra: RunRequest = {}): Task[] {
  const whole = new Map<Project, Set<string>>();
  const some = new Map<CatalogEntry, Subject & { cases: string[] }>();
  for (const { project, entry, cases } of subjects) {
    if (cases) some.set(entry, { project, entry, cases: [...(some.get(entry)?.cases ?? []), ...cases] });
    else whole.set(project, (whole.get(project) ?? new Set()).add(entry.path));
  }
  return [
    ...[...whole].map(([project, files]) => ({ project, request: { files: [...files], ...extra } })),
    ...[...some.values()]
      .filter(({ project, entry }) => !whole.get(project)?.has(entry.path))
      .map(({ project, entry, cases }) => ({ project, request: { files: [entry.path], cases, ...extra } })),
  ];
}

async function pickUnfinished(runs: Unfinished[], withFolder: boolean): Promise<Unfinished | undefined> {
  if (runs.length === 0) return void vscode.window.showInformationMessage("There is no unfinished run.");
  const items = runs.map((run) => {
    const { label, description = "" } = unfinishedRow(run, withFolder);
    return { label: withoutIcons(label), description: withoutIcons(description), run };
  });
  return (await vscode.window.showQuickPick(items, { title: "Resume a Run" }))?.run;
}
