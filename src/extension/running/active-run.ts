import vscode = require("vscode");

import {
  countEvent,
  type LiveRun,
  liveRunOf,
  NO_COUNTS,
  type RunCounts,
  type RunEvent,
  type RunHeader,
  runsAlone,
} from "../../core/run.js";
import type { ModelWait } from "../../core/target.js";
import {
  describeBest,
  describeUnscored,
  describeWait,
  formatCount,
  plural,
  targetLabel,
  timeLeft,
} from "../../core/wording.js";
import type { RunPlan } from "../../engine/engine.js";
import type { Route } from "../../report/viewer-messages.js";
import type { Following } from "../../workspace/catalog/catalog.js";
import type { FinishedRun } from "../../workspace/planning/run-request.js";
import { describeRunning } from "../describe-state.js";
import type { Project } from "../projects/project.js";
import { withCancel } from "../prompts.js";
import { Activity } from "./activity.js";
import type { RunOptions } from "./runner.js";
import type { Planned } from "./tasks.js";

/** `show` comes with the event on which the panel should open. */
export type Heard = { project: Project; event: RunEvent; show?: Route };
type Going = { root: string; header: RunHeader; live: LiveRun; activity: Activity };

/** Plans that were started by one click, and that are counted and cancelled together. */
export class ActiveRun {
  /** "support.eval.json on gpt-6-luna" */
  readonly title: string;
  /** The ids that run, by test file. */
  readonly cases: Following["cases"];
  /** Where the panel shows it. */
  place?: { project: Project; route: Route };
  /** Each plan's outcome, once what was finished has been stored. */
  readonly ended: Promise<PromiseSettledResult<FinishedRun[]>[]>;
  /** Those of its runs that have begun and not ended. */
  readonly going = new Map<string, Going>();
  private reported?: string;
  private readonly planned: number;
  private readonly counts = { ...NO_COUNTS };
  private readonly byTarget = new Map<string, RunCounts & { label: string }>();
  private readonly aborter = new AbortController();

  /** Starts it. No event comes before the caller has had its turn to listen. */
  constructor(
    planned: Planned[],
    readonly options: RunOptions,
    private readonly onProgress: (heard?: Heard) => void,
    private readonly onActivity: (project: Project) => void,
  ) {
    const runs = planned.flatMap(({ plan }) => plan.jobs.map(({ run }) => run));
    const suites = [...new Set(runs.map(({ suite }) => suite.name))];
    const what = suites.length === 1 ? suites[0]?.replace(/^.*\//, "") : plural(suites.length, "test file");
    this.title = describeRunning(what ?? "", [...new Set(runs.map(({ model }) => model))]);
    this.planned = runs.reduce((sum, { planned: rows }) => sum + rows, 0);
    const parts = planned.map(({ task: { project }, plan }) => ({
      project,
      plan,
      following: project.catalog.follow(options.execute ? { jobs: [] } : plan),
    }));
    this.cases = new Map(parts.flatMap(({ following }) => [...following.cases]));
    const notice = setTimeout(() => this.showProgress(), QUIET_MS);
    const outcomes = parts.map(({ project, plan, following }) =>
      this.execute(project, plan, following).finally(following.end),
    );
    this.ended = Promise.allSettled(outcomes).finally(() => clearTimeout(notice));
  }

  /** "12 of 40, 2 failed" */
  get progress(): string {
    if (this.options.execute) return this.reported ?? "starting";
    const { earlier, total, passed, errors } = this.counts;
    const failed = total - passed - errors;
    const parts = [`${formatCount(earlier + total)} of ${formatCount(this.planned)}`];
    if (this.byTarget.size > 1 && passed > 0) parts.push(`best ${describeBest([...this.byTarget.values()])}`);
    else if (failed > 0) parts.push(`${formatCount(failed)} failed`);
    return [...parts, ...describeUnscored(this.counts)].join(", ");
  }

  /** A wait on a rate limit that is not over. */
  get wait(): ModelWait | undefined {
    return [...this.going.values()].map(({ activity }) => activity.wait).find(timeLeft);
  }

  /** Replies that are being paid for get a moment to arrive. */
  get isStopping(): boolean {
    return this.aborter.signal.aborted;
  }

  cancel(): Promise<unknown> {
    this.aborter.abort();
    this.onProgress();
    return this.ended;
  }

  private async execute(project: Project, plan: RunPlan, following: Following): Promise<FinishedRun[]> {
    const runIds: string[] = [];
    const onEvent = (event: RunEvent) => {
      this.count(project, event);
      following.onEvent(event);
      const allStarted = event.type === "start" && runIds.push(event.header.id) === plan.jobs.length;
      const isPlaced = allStarted && !this.place && !project.isLoose;
      if (isPlaced) {
        const oneSuite = plan.jobs.every(({ run }) => run.suite.name === event.header.suite.name);
        this.place = { project, route: oneSuite ? { view: "run", runIds } : { view: "reports" } };
      }
      this.onProgress({ project, event, show: isPlaced && this.options.showPanel ? this.place?.route : undefined });
    };
    const isAlone = runsAlone(plan.request);
    const watch = (header: RunHeader) => this.going.get(keyOf(project, header))?.activity.watchers(isAlone) ?? {};
    const how = { signal: this.aborter.signal, onEvent, watch };
    if (!this.options.execute) return plan.execute(how);
    return this.options.execute(plan, how, (progress) => {
      this.reported = progress;
      this.onProgress();
    });
  }

  private count(project: Project, event: RunEvent): void {
    const { header } = event;
    const key = keyOf(project, header);
    if (event.type === "start") {
      const activity = new Activity(() => this.onActivity(project));
      this.going.set(key, { root: project.root, header, live: { ...liveRunOf(header), ...NO_COUNTS }, activity });
    }
    const going = this.going.get(key);
    const label = targetLabel(header);
    if (!this.byTarget.has(label)) this.byTarget.set(label, { ...NO_COUNTS, label });
    for (const counts of [this.counts, going?.live, this.byTarget.get(label)]) if (counts) countEvent(counts, event);
    if (event.type === "result") going?.activity.finished(event.result);
    if (event.type !== "finish") return;
    going?.activity.stop();
    this.going.delete(key);
  }

  private showProgress(): void {
    const cancel = () => this.cancel();
    void withCancel(this.title, cancel, async (report) => {
      const message = () => [this.progress, describeWait(this.wait)].filter(Boolean).join(". ");
      const update = () => report(message(), (this.counts.earlier + this.counts.total) / this.planned);
      update();
      const timer = setInterval(update, 300);
      await this.ended;
      clearInterval(timer);
    });
  }
}

/** Single cases that run at once share an id. */
const keyOf = ({ root }: Project, { id, started_at }: RunHeader) => `${root} ${id} ${started_at}`;

/** A run that is over by then needs no notification: the lens and the status bar have shown it. */
const QUIET_MS = 3000;
