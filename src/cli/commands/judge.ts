import type { Command } from "commander";
import { UsageError } from "../../core/errors.js";
import { wasRefused } from "../../core/run.js";
import { spentInAll } from "../../core/summary.js";
import { formatCost, plural } from "../../core/wording.js";
import type { RunPlan } from "../../engine/engine.js";
import { loadRankingText } from "../../engine/reports.js";
import { EXIT, note, print, printJson } from "../output.js";
import { carryOut } from "../present-runs.js";
import { executeWithProgress } from "../progress.js";
import { addJudgeFlags, collect, engineOf, type RunFlags } from "../run-flags.js";

interface Flags extends RunFlags {
  rubric?: string[];
  scorer?: string;
  meaningChanged?: boolean;
  sameMeaning?: boolean;
}

export function judgeCommand(program: Command): void {
  const command = program
    .command("judge")
    .description("rank raters and wordings by how well they agree with your labels, and by cost")
    .argument("<file>", "a test file that has labels");
  addJudgeFlags(command)
    .option("--rubric <text>", "also try this wording of the rubric (repeatable)", collect)
    .option("--scorer <name>", "which rubric is meant, where there are several")
    .option("--dry-run", "show the calls and the price, and call no model")
    .option("--meaning-changed", "set aside the labels that were made under another wording; none is deleted")
    .option("--same-meaning", "count the labels that were set aside again")
    .action(judge);
  for (const option of command.options) {
    if (option.long === "--rater") option.description = "a rater to try; A,B,C is one panel (repeatable)";
    if (option.long === "--reuse") option.hideHelp();
  }
}

async function judge(file: string, { rater: raters = [], ...flags }: Flags): Promise<void> {
  const { rubric: rubrics, scorer, meaningChanged, sameMeaning, dryRun, json } = flags;
  const engine = engineOf(flags);
  if (meaningChanged || sameMeaning) {
    if ((meaningChanged && sameMeaning) || raters.length > 0 || rubrics || dryRun)
      throw new UsageError("--meaning-changed and --same-meaning each go alone, or with --scorer.");
    const moved = await engine.setMeaningChanged(file, !sameMeaning, scorer);
    if (json) return printJson({ [sameMeaning ? "restored" : "set_aside"]: moved });
    if (sameMeaning) return print(`${plural(moved, "label counts", "labels count")} again.`);
    if (moved === 0)
      return print("No label was made under another wording, so none is set aside. Edit the rubric first.");
    return print(`${plural(moved, "label is", "labels are")} set aside. To undo that, use --same-meaning.`);
  }
  if (raters.length === 0 && (rubrics || dryRun)) throw new UsageError("Name a rater to ask, with --rater.");
  await engine.refuseWrongFolder({ files: [file], reuse: true });
  if (raters.length > 0) {
    const plan = await engine.plan({ files: [file], judging: { raters, rubrics, scorer } });
    await carryOut(plan, flags, () => ask(plan, flags));
    if (dryRun) return;
  }
  const ranking = await engine.rankRaters(file);
  if (json) printJson(ranking);
  else print((await loadRankingText())(ranking));
}

async function ask(plan: RunPlan, flags: Flags): Promise<void> {
  const runs = (await executeWithProgress(plan, flags.verbose)).map(({ header }) => header);
  for (const text of new Set(runs.flatMap((run) => run.stop?.message ?? []))) note(text);
  const errors = runs.reduce((sum, { summary }) => sum + summary.errors, 0);
  note(`Spent: ${formatCost(spentInAll(runs.map(({ summary }) => summary)))}`);
  if (errors === 0 && runs.every(({ state }) => state === "complete")) return;
  process.exitCode = runs.every(wasRefused) ? EXIT.usage : EXIT.none;
  note("Some verdicts are missing. The same command asks again for those alone.");
}
