import { messageOf } from "../../core/errors.js";
import { groupBy } from "../../core/group-by.js";
import type { RunPlan } from "../../engine/engine.js";
import type { CatalogEntry } from "../../workspace/catalog/catalog-entry.js";
import type { RunRequest } from "../../workspace/planning/run-request.js";
import type { Flags } from "../../workspace/settings/settings.js";
import type { Subject } from "../commands/subject.js";
import type { Project } from "../projects/project.js";

export interface Task {
  project: Project;
  /** Without `models`, the user's pick is used if there is one. */
  request: RunRequest;
  flags?: Flags;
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

export interface Planned {
  task: Task;
  plan: RunPlan;
}

export interface Refusal {
  task: Task;
  thrown: unknown;
}

/** Plans the task without its files that cannot run, and adds those to `refusals`. */
export async function planWhatCanRun(
  task: Task,
  planTask: (task: Task) => Promise<RunPlan>,
  refusals: Refusal[],
): Promise<Planned[]> {
  const { files = [] } = task.request;
  const withFiles = (some: typeof files): Task => ({ ...task, request: { ...task.request, files: some } });
  try {
    return [{ task, plan: await planTask(task) }];
  } catch (thrown) {
    // A fault may show at any step of planning and need not name its file, so each file is tried alone.
    const broken: { file: (typeof files)[number]; thrown: unknown }[] = [];
    for (const file of files.length > 1 ? files : []) {
      await planTask(withFiles([file])).then(
        (plan) => plan.close(),
        (reason) => broken.push({ file, thrown: reason }),
      );
    }
    if (broken.length === 0) refusals.push({ task, thrown });
    for (const alike of groupByMessage(broken)) {
      refusals.push({ task: withFiles(alike.map(({ file }) => file)), thrown: alike[0].thrown });
    }
    const sound = files.filter((file) => !broken.some((each) => each.file === file));
    return broken.length > 0 && sound.length > 0 ? planWhatCanRun(withFiles(sound), planTask, refusals) : [];
  }
}

/** One missing key is one notification, however many files need it. */
export const groupByMessage = <Item extends { thrown: unknown }>(items: Item[]) =>
  groupBy(items, ({ thrown }) => messageOf(thrown));
