import { resolve } from "node:path";
import { type Command, Option } from "commander";
import { describeEstimate } from "../core/estimate.js";
import { describePick } from "../core/wording.js";
import type { RunPlan } from "../engine/engine.js";
import {
  checkOutputPath,
  consoleReport,
  formatFor,
  jsonReport,
  REPORT_FORMATS,
  type ReportFormat,
  writeReport,
} from "../engine/reports.js";
import type { FinishedRun } from "../workspace/planning/run-request.js";
import { confirmSpending } from "./interaction.js";
import { colour, exitCodeOf, note, noteUnwritten, print, printAll, printJson } from "./output.js";
import { executeWithProgress } from "./progress.js";
import type { RunFlags } from "./run-flags.js";

export interface ReportFlags extends Pick<RunFlags, "json" | "verbose"> {
  output?: string;
  format?: ReportFormat;
}

export function addReportFlags(command: Command, formats: string[] = Object.keys(REPORT_FORMATS)): Command {
  const format = new Option("-f, --format <format>", "the report's format; by default that of the ending");
  return command.option("-o, --output <path>", "write the report here as well").addOption(format.choices(formats));
}

export function checkReportFlags({ output, format }: ReportFlags, inputs?: string[]): void {
  checkOutputPath(output, inputs);
  if (output) formatFor(output, Object.keys(REPORT_FORMATS), format);
}

/** What the user should know before a run. The notes that it adds as it goes are left for its end. */
export function notePlan({ picks, notes }: RunPlan): void {
  for (const text of [...picks.map(describePick), ...notes.splice(0)]) note(text);
}

/**
 * Says what the plan would do, asks if it is large, does the work and closes the plan. Nothing, for a dry run, which
 * prints the estimate instead. A plan with a `summary` is a search, whose estimate is its limit.
 */
export async function carryOut<Value>(
  plan: RunPlan & { summary?: string },
  flags: Pick<RunFlags, "yes" | "json" | "dryRun">,
  work: () => Promise<Value>,
): Promise<Value | undefined> {
  try {
    notePlan(plan);
    if (plan.summary) note(plan.summary);
    if (flags.dryRun && flags.json) printJson(await plan.estimate());
    else if (plan.summary) (flags.dryRun ? print : note)(`Up to ${describeEstimate(await plan.estimate())}.`);
    else if (flags.dryRun) print(describeEstimate(await plan.estimate()));
    if (flags.dryRun) return undefined;
    await confirmSpending(plan, flags);
    return await work();
  } finally {
    await plan.close();
  }
}

/** Asks if the run is large, runs it with progress, shows the outcome and sets the exit code. */
export async function runAndPresent(
  plan: RunPlan,
  flags: RunFlags & ReportFlags & { resumable?: boolean },
): Promise<void> {
  notePlan(plan);
  checkReportFlags(flags, plan.inputs);
  await confirmSpending(plan, flags);
  const runs = await executeWithProgress(plan, flags.verbose);
  process.exitCode = exitCodeOf(runs.map(({ header }) => header));
  await presentRuns(runs, flags);

  const stops = runs.flatMap(({ header }) => header.stop?.message ?? []);
  for (const text of new Set([...plan.notes, ...stops])) note(text);
  const resumable = runs.some(({ header: { scope, state, summary, batches } }) => {
    return (
      scope.kind !== "cases" && (batches || summary.transport_errors > 0 || (state !== "complete" && summary.total > 0))
    );
  });
  if (resumable && flags.resumable)
    note("To finish without buying anything twice, run the same command with --resume.");
}

export async function presentRuns(runs: FinishedRun[], { json, verbose, output, format }: ReportFlags): Promise<void> {
  const begun = runs.filter(({ header }) => header.summary.total > 0 || header.state === "complete");
  // A benchmark's thousands of rows stay in its results file.
  const withRows = runs.every(({ header }) => header.suite.kind === "file");
  await printAll(json ? jsonReport(runs, withRows) : consoleReport(begun, { colour, verbose }));

  const written: string[] = [];
  try {
    if (output && begun.length > 0) {
      await writeReport(resolve(output), runs, format);
      written.push(output);
    }
    for (const run of output ? [] : runs) {
      const other =
        format && format !== "html" && run.paths?.rows.replace(/\.jsonl$/, REPORT_FORMATS[format].extension);
      if (other) await writeReport(other, [run], format);
      written.push(...[other || run.paths?.report || []].flat());
    }
  } catch (thrown) {
    noteUnwritten(thrown);
  }
  if (written.length > 0) (json ? note : print)(`\n${written.map((path) => `Report: ${path}`).join("\n")}`);
}
