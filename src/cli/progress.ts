import type { GenericFormatter } from "cli-progress";
import { titleOf } from "../core/case-title.js";
import { countEvent, NO_COUNTS, type RunEvent } from "../core/run.js";
import type { ModelWait } from "../core/target.js";
import {
  clip,
  describeBest,
  describeTotals,
  describeUnscored,
  describeWait,
  formatCount,
  formatDuration,
  listSome,
  plural,
  targetLabel,
  terminalText,
} from "../core/wording.js";
import type { RunPlan } from "../engine/engine.js";
import { interruption } from "./interaction.js";
import { note } from "./output.js";

/** A bar in a terminal; elsewhere a line every ten seconds, so that a CI log shows life without filling up. */
export async function executeWithProgress(plan: RunPlan, verbose = false) {
  await plan.authorize();
  const { jobs, counts } = plan;
  const planned = jobs.reduce((sum, { run }) => sum + run.planned, 0);
  const done = () => counts.earlier + counts.total;
  const byTarget = new Map(jobs.map(({ run }) => [targetLabel(run), { ...NO_COUNTS, label: targetLabel(run) }]));
  const passes = () =>
    byTarget.size > 1 && counts.passed > 0
      ? terminalText([`best ${describeBest([...byTarget.values()])}`, ...describeUnscored(counts)].join(", "))
      : describeTotals(counts);
  const state = () =>
    `${formatCount(done())}/${formatCount(planned)} done; ${passes()}${counts.earlier > 0 ? " since resuming" : ""}`;
  const models = [...new Set(jobs.map(({ run }) => run.model))];
  const each = Math.round(jobs.reduce((sum, { job }) => sum + job.suite.cases.length, 0) / models.length);
  const repeats = Math.max(...jobs.map(({ run }) => run.repeat));
  const upTo = jobs.some(({ job }) => job.repeatsOf) ? "up to " : "";
  const what = `${plural(each, "case")}${repeats > 1 ? `, ${upTo}${repeats} times,` : ""}`;
  note(`Running ${what} on ${models.length > 1 ? "each of " : ""}${listSome(models, 10)}`);

  let bar = process.stderr.isTTY && !verbose ? await startBar(planned) : undefined;
  const waits = followWaits(!bar);
  const redraw = () => {
    if (!bar) return;
    const wait = waits.describe();
    // A line that wraps cannot be drawn over, so the reason takes the bar's place and is cut to fit.
    const waiting =
      wait && clip(`${formatCount(done())}/${formatCount(planned)} done. ${wait}`, (process.stderr.columns || 80) - 2);
    bar.update(done(), { state: state(), waiting });
  };
  const logState = () => note([state(), waits.describe()].filter(Boolean).join(". "));
  const ticker = (bar ? setInterval(redraw, 250) : setInterval(logState, LOG_EVERY_MS)).unref();
  const onEvent = (event: RunEvent) => {
    const own = byTarget.get(targetLabel(event.header));
    if (own) countEvent(own, event);
    if (verbose && event.type === "result") {
      const { status, latency_ms, model } = event.result;
      note(`${status.padEnd(6)} ${titleOf(event.result)} (${model}, ${formatDuration(latency_ms)})`);
    }
    redraw();
  };
  const stop = () => {
    clearInterval(ticker);
    bar?.stop();
    bar = undefined;
  };
  return plan.execute({ signal: interruption(stop), onEvent, watch: waits.watch }).finally(stop);
}

const LOG_EVERY_MS = 10_000;

/** Keeps the wait on a rate limit that ends last, and logs it as it begins. Short ones can come every second, so only the first is. */
export function followWaits(log = true) {
  let latest: ModelWait | undefined;
  const describe = () => terminalText(describeWait(latest) ?? "");
  const onWait = (_: unknown, wait: ModelWait) => {
    if (wait.until <= (latest?.until ?? 0)) return;
    const isNews = !latest || wait.until - Math.max(Date.now(), latest.until) >= LOG_EVERY_MS;
    latest = wait;
    if (log && isNews) note(describe());
  };
  return { describe, watch: () => ({ onWait }) };
}

async function startBar(total: number) {
  const { SingleBar, Presets, Format } = await import("cli-progress");
  const format: GenericFormatter = (options, { progress }, { state, waiting }) =>
    waiting || `${Format.BarFormat(progress, options)} ${state}`;
  const options = { format, barsize: 24, clearOnComplete: true, gracefulExit: false, linewrap: null };
  const bar = new SingleBar(options, Presets.shades_classic);
  bar.start(total, 0, { state: "" });
  return bar;
}

/** Notes progress. There is no bar, since nobody knows how long a race or a search will be. */
export function everyFewSeconds(): (line: string) => void {
  const every = process.stderr.isTTY ? 2000 : 10_000;
  let shownAt = performance.now();
  return (line) => {
    if (performance.now() - shownAt < every) return;
    shownAt = performance.now();
    note(line);
  };
}
