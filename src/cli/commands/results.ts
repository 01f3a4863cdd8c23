import type { Command } from "commander";
import { UsageError } from "../../core/errors.js";
import { describePrune, describeRuns, REPORT_FORMATS } from "../../engine/reports.js";
import { askInTerminal, isInteractive } from "../interaction.js";
import { exitCodeOf, note, print, printJson } from "../output.js";
import { addReportFlags, checkReportFlags, presentRuns, type ReportFlags } from "../present-runs.js";
import { collect, engineOf, type RunFlags } from "../run-flags.js";

export function resultCommands(program: Command): void {
  const command = program
    .command("report")
    .description("show stored runs, or write them as one report")
    .argument("[runs...]", "result files, folders that hold them, or test files, meaning their latest runs")
    .option("-b, --benchmark <name>", "the current run of each model on this benchmark")
    .option("-m, --model <name>", "this model's current run; repeat it to put models side by side", collect);
  addReportFlags(command)
    .option("-v, --verbose", "show every failure whole")
    .action(async (names: string[], flags: ReportFlags & Pick<RunFlags, "model"> & { benchmark?: string }) => {
      const { benchmark, model: models } = flags;
      if (names.length === 0 && !benchmark) throw new UsageError("Name a test file, a run's file or a --benchmark.");
      const output = flags.output ?? (flags.format && `report${REPORT_FORMATS[flags.format].extension}`);
      checkReportFlags({ ...flags, output }, names);
      const engine = engineOf();
      const runs = (await engine.openRuns(names, { benchmark, models })).map((run) => engine.withCorrection(run, note));
      await presentRuns(await Promise.all(runs), { ...flags, output });
    });

  const merge = program
    .command("merge")
    .description("join the shards of a run")
    .argument("<runs...>", "the shards' result files, or folders that hold them");
  addReportFlags(merge).action(async (names: string[], flags: ReportFlags) => {
    checkReportFlags(flags, names);
    const runs = await engineOf().mergeShards(names);
    process.exitCode = exitCodeOf(runs.map(({ header }) => header));
    await presentRuns(runs, flags);
  });

  program
    .command("prune")
    .description("remove the stored runs that later ones have replaced")
    .option("-y, --yes", "remove them without asking")
    .action(async ({ yes, json }: { yes?: boolean; json?: boolean }) => {
      const engine = engineOf();
      const plan = await engine.planPrune();
      const say = json ? note : print;
      const { headline, details } = describePrune(plan);
      for (const line of [headline, ...details]) say(line);

      const wanted = plan.groups.length > 0;
      const agreed = wanted && (yes || (isInteractive() && (await askInTerminal("Remove them for good?"))));
      const removed = agreed ? await engine.prune(plan) : [];
      if (wanted)
        say(agreed ? `Removed ${describeRuns(removed)}.` : "Nothing was removed. To remove them: evallens prune --yes");
      if (json) printJson({ ...plan, removed });
    });
}
