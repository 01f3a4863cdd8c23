import type { Command } from "commander";
import { DEFAULT_MARGIN, DEFAULT_SEED } from "../../core/race/race.js";
import { wasRefused } from "../../core/run.js";
import { formatCount } from "../../core/wording.js";
import { confirmSpending, interruption, offerStoredReplies } from "../interaction.js";
import { EXIT, note, print, printFindings, printJson } from "../output.js";
import { notePlan } from "../present-runs.js";
import { everyFewSeconds, followWaits } from "../progress.js";
import { addRunFlags, engineOf, type RunFlags, requestOf, scoreGap, wholeNumber } from "../run-flags.js";

interface Flags extends RunFlags {
  margin: number;
  seed: number;
}

export function raceCommand(program: Command): void {
  const command = program
    .command("race")
    .description("find the better of two models, with as few calls as that takes")
    .argument("[file]", "a test file");
  addRunFlags(command)
    .option("--margin <amount>", "call them equal once they are shown to differ by less", scoreGap, DEFAULT_MARGIN)
    .option("--seed <number>", "shuffles the cases", wholeNumber, DEFAULT_SEED)
    .action(async (file: string | undefined, flags: Flags) => {
      const { describeRace } = await import("../../core/race/race-result.js");
      const request = { ...requestOf(file === undefined ? [] : [file], flags), shuffleSeed: flags.seed };
      const engine = engineOf(flags);
      await engine.refuseWrongFolder(request);
      const plan = await engine.plan(request);
      const race = async () => {
        await offerStoredReplies(plan, flags);
        notePlan(plan);
        await confirmSpending(plan, flags);
        const show = everyFewSeconds();
        return plan.race({
          margin: flags.margin,
          signal: interruption(),
          onProgress: ({ cases, names, wins }) =>
            show(`${formatCount(cases)} cases: ${names[0]} ahead on ${wins[0]}, ${names[1]} on ${wins[1]}`),
          watch: followWaits().watch,
        });
      };
      const { runs, notes, ...result } = await race().finally(plan.close);

      for (const text of notes) note(text);
      const refused = runs.some(({ header }) => wasRefused(header));
      process.exitCode = result.verdict !== "undecided" ? EXIT.passed : refused ? EXIT.usage : EXIT.none;
      const files = runs.flatMap(({ paths }) => paths?.rows ?? []);
      if (flags.json) return printJson({ ...result, files });
      printFindings(describeRace(result));
      for (const path of files) print(`Results: ${path}`);
      if (result.stop && result.cases > 0) note("To go on without buying anything twice, run it again with --reuse.");
    });
}
