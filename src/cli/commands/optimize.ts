import type { Command } from "commander";
import { UsageError } from "../../core/errors.js";
import { askInTerminal, interruption, isInteractive } from "../interaction.js";
import { EXIT, note, print, printFindings, printJson } from "../output.js";
import { carryOut } from "../present-runs.js";
import { everyFewSeconds, followWaits } from "../progress.js";
import { addJudgeFlags, collect, engineOf, type RunFlags, requestOf, wholeNumber } from "../run-flags.js";

interface Flags extends RunFlags {
  prompt?: string;
  writer?: string;
  maxCalls?: number;
  resume?: boolean;
  write?: boolean;
}

export function optimizeCommand(program: Command): void {
  const command = program
    .command("optimize")
    .description("have a model improve a prompt, and test the gain on cases that it never saw")
    .argument("<file>", "a test file")
    .option("--prompt <path>", "the prompt's file, where there are several or your app reads it")
    .option("-m, --model <name>", "the model or ./file.ts#function that the prompt is for", collect)
    .option("--writer <name>", "the model that writes prompts; by default, the rater")
    .option("--max-calls <count>", "the most calls, with the writer's, the judges' and the final test", wholeNumber)
    .option("--temperature <number>", "the model's temperature")
    .option("--max-tokens <count>", "the model's token cap")
    .option("--tag <tag>", "only cases with this tag (repeatable)", collect)
    .option("--resume", "go on from the last optimisation even if it finished")
    .option("--dry-run", "show the most that it would cost, and make no call")
    .option("--write", "put a better prompt in its file");
  addJudgeFlags(command).action(async (file: string, flags: Flags) => {
    const { describeOptimization } = await import("../../core/optimize/optimization.js");
    const { prompt, writer, maxCalls, resume } = flags;
    const request = requestOf([file], flags);
    const engine = engineOf(flags);
    await engine.refuseWrongFolder(request);
    const plan = await engine.planOptimization({ ...request, file, prompt, writer, maxCalls, resume });
    const finished = await carryOut(plan, flags, () =>
      plan.optimize({ signal: interruption(), onProgress: everyFewSeconds(), ...followWaits().watch() }),
    );
    if (!finished) return;

    const { edit, ...result } = finished;
    if (result.stop && result.calls.made + result.calls.reused === 0) throw new UsageError(result.stop.message);
    process.exitCode = result.stop ? EXIT.none : EXIT.passed;
    if (!flags.json && result.diff !== null) print(result.diff);
    if (flags.json) printJson(result);
    else printFindings(describeOptimization(result));
    if (result.stop) note("Run it again to go on. Nothing is bought twice.");
    if (!edit) return;
    const asks = isInteractive() && !flags.json && !flags.yes;
    if (flags.write || (asks && (await askInTerminal(`Write it to ${result.file}?`)))) {
      await engine.writePrompt(edit);
      note(`Wrote ${result.file}.`);
    } else note(`${result.file} is unchanged. To accept the diff at no cost, run this again with --resume --write.`);
  });
}
