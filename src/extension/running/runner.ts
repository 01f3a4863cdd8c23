import vscode = require("vscode");

import type { ExecuteOptions } from "../../workspace/execute-plan.js";
import type { Plan } from "../../workspace/plan-run.js";
import type { FinishedRun, RunRequest } from "../../workspace/run-request.js";
import { refuseOveruse } from "../models/editor-models.js";
import type { StoredKeys } from "../models/stored-keys.js";
import type { Panel } from "../panel/results-panel.js";
import type { Flags, Project } from "../projects/project.js";
import { ActiveRun } from "./active-run.js";
import { confirmSpending, saveCode } from "./before-run.js";
import { Remedies } from "./remedies.js";
import { requireTrust } from "./trust.js";

export interface Task {
  project: Project;
  /** Without `models`, the user's pick is used if there is one. */
  request: RunRequest;
  flags?: Flags;
}

export interface RunOptions {
  /** Opens the panel beside the editor when the run starts. */
  showPanel?: boolean;
  /** Set when Test Explorer asked. */
  origin?: vscode.TestRunRequest;
  /** For a run that may end early, such as a race. It says in its own words how far it is. */
  execute?(plan: Plan, options: ExecuteOptions, report: (progress: string) => void): Promise<FinishedRun[]>;
}

/** The one way in which the editor spends money: trust, plan, keys, confirmation, progress, and what went wrong. */
export class Runner implements vscode.Disposable {
  readonly active = new Set<ActiveRun>();
  readonly remedies: Remedies;
  private readonly started = new vscode.EventEmitter<ActiveRun>();
  private readonly changed = new vscode.EventEmitter<void>();
  readonly onDidStart = this.started.event;
  /** A run began, made progress or ended. */
  readonly onDidChange = this.changed.event;
  /** Repeats the last run that was asked for. */
  again?: () => Promise<unknown>;
  private readonly underWay = new Set<string>();

  constructor(
    private readonly panel: Panel,
    keys: StoredKeys,
    private readonly log: vscode.LogOutputChannel,
  ) {
    this.remedies = new Remedies(keys, log);
  }

  /** Never rejects: what goes wrong is shown, with the action that fixes it. */
  async run(tasks: Task[], options: RunOptions = {}): Promise<FinishedRun[]> {
    // A double click must not buy the same replies twice.
    const key = JSON.stringify(tasks.map(({ project, request, flags }) => [project.root, request, flags]));
    if (tasks.length === 0 || this.underWay.has(key) || !requireTrust()) return [];
    this.again = () => this.run(tasks, { ...options, origin: undefined });
    this.underWay.add(key);
    return this.attempt(tasks, options).finally(() => this.underWay.delete(key));
  }

  /** Settles when what was finished has been stored. */
  async cancel(runs: Iterable<ActiveRun> = this.active): Promise<void> {
    await Promise.all([...runs].map((run) => run.cancel()));
  }

  dispose(): void {
    this.started.dispose();
    this.changed.dispose();
  }

  private async attempt(tasks: Task[], options: RunOptions): Promise<FinishedRun[]> {
    const planned: { task: Task; plan: Plan }[] = [];
    let task = tasks[0] as Task;
    const retry = (changed: Task, again: Task[]) => (change?: RunRequest) =>
      this.run(
        again.map((each) => (each === changed ? { ...each, request: { ...each.request, ...change } } : each)),
        { ...options, origin: undefined },
      );
    try {
      for (task of tasks) {
        const plan = await planTask(task, tasks);
        planned.push({ task, plan });
        await refuseOveruse(plan);
        await plan.authorize();
      }
      const plans = planned.map(({ plan }) => plan);
      if (!(await confirmSpending(plans, options.execute !== undefined))) return [];
      const outcomes = await this.execute(new ActiveRun(planned, options, this.panel, () => this.changed.fire()));
      for (const [at, { task, plan }] of planned.entries()) {
        const outcome = outcomes[at];
        // The other tasks have run by now, and must not be bought again.
        const alone = retry(task, [task]);
        if (outcome?.status === "rejected") void this.remedies.offer(outcome.reason, task, alone);
        else if (outcome) void this.remedies.afterRun(task, plan, outcome.value, alone);
      }
      return outcomes.flatMap((outcome) => (outcome.status === "fulfilled" ? outcome.value : []));
    } catch (thrown) {
      void this.remedies.offer(thrown, task, retry(task, tasks));
      return [];
    } finally {
      await Promise.allSettled(planned.map(({ plan }) => plan.close()));
    }
  }

  private async execute(run: ActiveRun) {
    this.log.info(`Running ${run.title}`);
    this.active.add(run);
    this.started.fire(run);
    this.changed.fire();
    try {
      return await run.execute();
    } finally {
      this.active.delete(run);
      this.changed.fire();
    }
  }
}

/** A budget caps one click, so the tasks that a click starts in one folder get a share each. */
async function planTask(task: Task, all: Task[]): Promise<Plan> {
  const { planRun } = await import("../../workspace/plan-run.js");
  const { project, request, flags } = task;
  await saveCode(task);
  let workspace = await project.open(flags);
  const { budget } = workspace.settings;
  const shares = all.filter((other) => other.project === project).length;
  if (budget && shares > 1) workspace = await project.open({ ...flags, budget: budget / shares });
  return planRun(workspace, { ...request, models: request.models ?? project.choices.models });
}
