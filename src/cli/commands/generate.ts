import type { Command } from "commander";
import { interruption } from "../interaction.js";
import { EXIT, note, printFindings, printJson } from "../output.js";
import { carryOut } from "../present-runs.js";
import { followWaits } from "../progress.js";
import { addJudgeFlags, collect, engineOf, type RunFlags, wholeNumber } from "../run-flags.js";

interface Flags extends RunFlags {
  from?: string[];
  count?: number;
  writer?: string;
}

export function generateCommand(program: Command): void {
  const command = program
    .command("generate")
    .description("have a model write cases, for the rules that none covers yet")
    .argument("<file>", "a test file to add them to, or a prompt file to make one for")
    .option("--from <docs>", "a document, folder or glob that the cases ask about (repeatable)", collect)
    .option("--count <count>", "how many cases to add; 10 by default", wholeNumber)
    .option("--writer <name>", "the model that writes them; by default, the rater")
    .option("--dry-run", "show the most that it would cost, and make no call");
  addJudgeFlags(command).action(async (file: string, flags: Flags) => {
    const { describeDropped, describeGeneration } = await import("../../core/generate/generation.js");
    const { from, count, writer, reuse } = flags;
    const plan = await engineOf(flags).planGeneration({ file, from, count, writer, reuse });
    const result = await carryOut(plan, flags, () =>
      plan.generate({ signal: interruption(), onProgress: note, ...followWaits().watch() }),
    );
    if (!result) return;
    const { added, dropped, stop } = result;
    process.exitCode = stop || added.length === 0 ? EXIT.none : EXIT.passed;
    if (flags.json) printJson(result);
    else printFindings([describeGeneration(result), ...dropped.map(describeDropped)]);
    if (stop?.kind === "cancelled") note("Run it again to go on. Nothing is bought twice.");
    if (added.length > 0)
      note(`Read them, since a model wrote them. Then: evallens run ${JSON.stringify(result.file)}`);
  });
}
