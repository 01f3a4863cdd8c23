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
  private readonly underWay = new Map<string, Promise<unknown>>();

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
    const attempt = this.attempt(tasks, options).finally(() => this.underWay.delete(key));
    this.underWay.set(key, attempt);
    return attempt;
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
    const retry = (changed: Task) => (change?: RunRequest) =>
      this.run(
        tasks.map((each) => (each === changed ? { ...each, request: { ...each.request, ...change } } : each)),
        { ...options, origin: undefined },
      );
    try {
      const { planRun } = await import("../../workspace/plan-run.js");
      for (task of tasks) {
        await saveCode(task);
        const { project, request, flags } = task;
        const plan = await planRun(await project.open(flags), {
          ...request,
          models: request.models ?? project.choices.models,
        });
        planned.push({ task, plan });
        await refuseOveruse(plan);
        await plan.authorize();
      }
      if (
        !(await confirmSpending(
          planned.map(({ plan }) => plan),
          options.execute !== undefined,
        ))
      )
        return [];
      const run = new ActiveRun(planned, options, this.panel, () => this.changed.fire());
      const outcomes = await this.execute(run);
      for (const [at, { task, plan }] of planned.entries()) {
        const outcome = outcomes[at];
        if (outcome?.status === "rejected") void this.remedies.offer(outcome.reason, task, retry(task));
        else if (outcome) void this.remedies.afterRun(task, plan, outcome.value, retry(task));
      }
      return outcomes.flatMap((outcome) => (outcome.status === "fulfilled" ? outcome.value : []));
    } catch (thrown) {
      void this.remedies.offer(thrown, task, retry(task));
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
