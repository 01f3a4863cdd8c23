import vscode = require("vscode");

import { formatCount, plural } from "../../core/wording.js";
import type { UnfinishedRun } from "../../workspace/history/unfinished.js";
import type { Project } from "../projects/project.js";
import type { Projects } from "../projects/projects.js";
import type { Runner } from "../running/runner.js";
import { throttled } from "../throttle.js";
import { DiffedTree, type Row } from "./diffed-tree.js";

export interface Unfinished extends UnfinishedRun {
  project: Project;
}

/** Runs that can be resumed. The view is shown only while there is one, and looks only while the side bar is open. */
export function registerUnfinishedTree(projects: Projects, runner: Runner, neighbours: DiffedTree[]): DiffedTree {
  let runs: Unfinished[] = [];
  const tree = new DiffedTree("evallens.unfinished", async () =>
    runs.map((run) => unfinishedRow(run, projects.all.length > 1)),
  );
  const look = throttled(async () => {
    // Listing a run that is still being written reads all its rows, again and again.
    if (runner.active.size > 0 || ![tree, ...neighbours].some(({ view }) => view.visible)) return;
    runs = await findUnfinished(projects);
    await vscode.commands.executeCommand("setContext", "evallens.hasUnfinished", runs.length > 0);
    tree.update();
  }, 1000);
  void projects.searched().then(look);
  tree.listeners.push(
    projects.onDidChangeFolder(({ kind }) => kind !== "data" && look()),
    ...neighbours.map(({ view }) => view.onDidChangeVisibility(look)),
    runner.onDidStart(({ ended }) => ended.then(() => setTimeout(look, 100))),
  );
  return tree;
}

export async function findUnfinished(projects: Projects): Promise<Unfinished[]> {
  const { unfinishedRuns } = await import("../../workspace/history/unfinished.js");
  const found: Unfinished[] = [];
  for (const project of projects.all) {
    const runs = await unfinishedRuns((flags) => project.open(flags)).catch(() => []);
    found.push(...runs.map((run) => ({ project, ...run })));
  }
  return found;
}

export function unfinishedRow(run: Unfinished, withFolder: boolean): Row & Unfinished {
  const { id, suite, model, template, scope, planned, state, stop, batches, started_at } = run.header;
  const name = [suite.name.replace(/^.*\//, ""), ...(scope.subjects?.length === 1 ? scope.subjects : [])].join(" · ");
  const left =
    state === "complete"
      ? `${plural(run.left, "call")} to retry`
      : `${formatCount(Math.max(0, planned - run.left))} of ${formatCount(planned)}${batches ? ", batch sent" : ""}`;
  return {
    ...run,
    id: `${run.project.root}\n${id}`,
    label: name,
    description: [
      left,
      model,
      ...(template === "default" ? [] : [template]),
      ...(withFolder ? [run.project.folder.name] : []),
    ].join(" · "),
    tooltip: `${stop?.message ?? (state === "complete" ? "Some calls failed." : "The run was interrupted.")}\nStarted ${started_at.slice(0, 16).replace("T", " ")} UTC`,
    look: { icon: "debug-pause", color: "list.warningForeground" },
    context: "unfinished",
    click: "evallens.showRun",
  };
}
