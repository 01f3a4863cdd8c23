import vscode = require("vscode");

import type { RunHeader } from "../../core/run.js";
import { plural } from "../../core/wording.js";
import type { RunPlan } from "../../engine/engine.js";
import type { FinishedRun, RunRequest } from "../../workspace/planning/run-request.js";
import type { ExecuteOptions } from "../../workspace/running/execute-plan.js";
import { log } from "../lifetime.js";
import { refuseOveruse } from "../models/editor-models.js";
import type { Project } from "../projects/project.js";
import { requireTrust, tell } from "../prompts.js";
import { ActiveRun, type Heard } from "./active-run.js";
import { confirmSpending, offerStoredReplies, saveCode } from "./before-run.js";
import { offerRemedy, reportEnding } from "./remedies.js";
import { groupByMessage, type Planned, planWhatCanRun, type Refusal, type Task } from "./tasks.js";

export interface RunOptions {
  /** Opens the panel beside the editor when the run starts. */
  showPanel?: boolean;
  /** Set when Test Explorer asked. */
  origin?: vscode.TestRunRequest;
  /** For an action whose plan is more than its request, such as an optimisation. */
  plan?(request: RunRequest, flags: Task["flags"], project: Project): Promise<RunPlan>;
  /** A save started it, under a budget that the user has agreed to. It asks nothing, and saves no file. */
  isUnattended?: boolean;
  /** For a run that may end early, such as a race. It says in its own words how far it is. */
  execute?(plan: RunPlan, options: ExecuteOptions, report: (progress: string) => void): Promise<FinishedRun[]>;
}

/** The one way in which the editor spends money: trust, plan, keys, confirmation, progress, and what went wrong. */
class Runner {
  readonly active = new Set<ActiveRun>();

  private readonly started = new vscode.EventEmitter<ActiveRun>();
  private readonly changed = new vscode.EventEmitter<Heard | undefined>();
  private readonly acted = new vscode.EventEmitter<Project>();
  readonly onDidStart = this.started.event;
  /** A run began, made progress or ended. */
  readonly onDidChange = this.changed.event;
  /** More of a reply has come, or a wait has counted down. */
  readonly onDidChangeActivity = this.acted.event;
  /** Repeats the last run that was asked for. */
  again?: () => Promise<unknown>;
  private readonly underWay = new Set<string>();
  private withoutResults: Heard[] = [];

  /** Never rejects: what goes wrong is shown, with the action that fixes it. */
  async run(tasks: Task[], options: RunOptions = {}): Promise<FinishedRun[]> {
    // A double click must not buy the same replies twice.
    const key = JSON.stringify(tasks.map(({ project, request, flags }) => [project.root, request, flags]));
    if (tasks.length === 0 || this.underWay.has(key) || !requireTrust()) return [];
    if (!options.isUnattended) this.again = () => this.run(tasks, { ...options, origin: undefined });
    this.underWay.add(key);
    return this.attempt(tasks, options).finally(() => this.underWay.delete(key));
  }

  /** Executes a plan that an agent made, under its own cap. It is shown, and can be cancelled, like any other. */
  async show(planned: Planned): Promise<FinishedRun[]> {
    const [outcome] = await this.execute([planned], {});
    if (outcome?.status !== "fulfilled") throw outcome?.reason;
    return outcome.value;
  }

  /** Settles when what was finished has been stored. */
  async cancel(runs: Iterable<ActiveRun> = this.active): Promise<void> {
    await Promise.all([...runs].map((run) => run.cancel()));
  }

  /** Those in the folder at this path. */
  going(folder: string) {
    return [...this.active].flatMap(({ going }) => [...going.values()]).filter(({ root }) => root === folder);
  }

  /** A run with no result, yet or ever, may have no file. The panel must still be able to say why. */
  headers(folder: string): RunHeader[] {
    const ended = this.withoutResults.filter((heard) => heard.project.root === folder);
    return [...this.going(folder), ...ended.map(({ event }) => event)].map(({ header }) => header);
  }

  private hear(heard?: Heard): void {
    if (heard?.event.type === "finish" && heard.event.header.summary.total === 0)
      this.withoutResults = [heard, ...this.withoutResults.slice(0, 50)];
    this.changed.fire(heard);
  }

  private async attempt(tasks: Task[], options: RunOptions): Promise<FinishedRun[]> {
    const planned: Planned[] = [];
    const refusals: Refusal[] = [];
    const retry = (changed: Task, again: Task[]) => (change?: RunRequest) =>
      this.run(
        again.map((each) => (each === changed ? { ...each, request: { ...each.request, ...change } } : each)),
        { ...options, origin: undefined },
      );
    try {
      for (const task of tasks)
        planned.push(...(await planWhatCanRun(task, (each) => planTask(each, tasks, options), refusals)));
      for (const alike of groupByMessage(refusals)) {
        const [{ task, thrown }] = alike;
        const refused = alike.map((refusal) => refusal.task);
        void offerRemedy(thrown, task, retry(task, refused));
      }
      if (planned.length === 0) return [];
      nameFilesLeftOut(refusals);
      const plans = planned.map(({ plan }) => plan);
      for (const plan of plans) if (!(await offerStoredReplies(plan))) return [];
      if (!options.isUnattended && !(await confirmSpending(plans, options.execute !== undefined))) return [];
      const outcomes = await this.execute(planned, options);
      for (const [at, { task, plan }] of planned.entries()) {
        const outcome = outcomes[at];
        // The other tasks have run by now, and must not be bought again.
        const alone = retry(task, [task]);
        if (outcome?.status === "rejected") void offerRemedy(outcome.reason, task, alone);
        else if (outcome && !(options.isUnattended && outcome.value.some(isOutOfBudget)))
          void reportEnding(task, plan, outcome.value, alone);
      }
      return outcomes.flatMap((outcome) => (outcome.status === "fulfilled" ? outcome.value : []));
    } catch (thrown) {
      const task = tasks[0] as Task;
      void offerRemedy(thrown, task, retry(task, tasks));
      return [];
    } finally {
      await Promise.allSettled(planned.map(({ plan }) => plan.close()));
    }
  }

  private async execute(planned: Planned[], options: RunOptions) {
    const run = new ActiveRun(
      planned,
      options,
      (heard) => this.hear(heard),
      (project) => this.acted.fire(project),
    );
    log.info(`Running ${run.title}`);
    this.active.add(run);
    this.started.fire(run);
    this.hear();
    const outcomes = await run.ended;
    this.active.delete(run);
    this.hear();
    return outcomes;
  }
}

export const runner = new Runner();

const isOutOfBudget = ({ header }: FinishedRun) => header.stop?.kind === "budget";

function nameFilesLeftOut(refusals: Refusal[]): void {
  const files = refusals.flatMap(({ task }) => task.request.files ?? []);
  const names = [...new Set(files.map((file) => vscode.workspace.asRelativePath(String(file))))];
  if (names.length > 0) tell(`${plural(names.length, "test file")} could not be run: ${names.join(", ")}.`, "Warning");
}

/** A budget caps one click, so the tasks that a click starts in one folder get a share each. */
async function planTask(task: Task, all: Task[], options: RunOptions): Promise<RunPlan> {
  const { project, request } = task;
  if (!options.isUnattended) await saveCode(task);
  const shares = all.filter((other) => other.project === project).length;
  const budget = shares > 1 && (await project.engine.open(task.flags)).settings.budget;
  const flags = { ...task.flags, ...(budget && { budget: budget / shares }) };
  const asked = { ...request, models: request.models ?? project.choices.models };
  const plan = await (options.plan?.(asked, flags, project) ?? project.engine.plan(asked, { flags }));
  try {
    await refuseOveruse(plan);
    await plan.authorize();
    return plan;
  } catch (thrown) {
    await plan.close();
    throw thrown;
  }
}
