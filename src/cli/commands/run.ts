import { existsSync } from "node:fs";
import { type Command, InvalidArgumentError } from "commander";
import { UsageError } from "../../core/errors.js";
import { suggestName } from "../../core/nearest-name.js";
import { describeEstimate, estimatePlan } from "../../workspace/estimate.js";
import { planRun } from "../../workspace/plan-run.js";
import type { RunRequest } from "../../workspace/run-request.js";
import { note, print, printJson } from "../output.js";
import { addReportFlags, type ReportFlags, runAndPresent } from "../present-runs.js";
import { addRunFlags, collect, type RunFlags, requestOf, wholeNumber, workspaceOf } from "../run-flags.js";

interface Flags extends RunFlags, ReportFlags, Pick<RunRequest, "repeat" | "shard" | "resume" | "batch"> {
  case?: string[];
  dryRun?: boolean;
}

export function runCommand(program: Command): void {
  const command = program
    .command("run", { isDefault: true })
    .description("run test files or a benchmark")
    .argument("[files...]", "test files");
  addReportFlags(addRunFlags(command))
    .option("--case <id>", "only this case, by id or name (repeatable)", collect)
    .option("--repeat <count>", "ask each case this many times", wholeNumber)
    .option("--resume", "continue the latest matching run, and retry its errors")
    .option("--dry-run", "show the calls, tokens and price, and run nothing")
    .option("--shard <index/count>", "run one part, such as 2/4, for `merge` to join", shard)
    .option("--batch", "use the provider's Batch API: half price, within a day")
    .action(async (files: string[], flags: Flags) => {
      refuseMistypedCommand(program, files[0]);
      const { repeat, shard, resume, batch } = flags;
      const request = { ...requestOf(files, flags), cases: flags.case, repeat, shard, resume, batch };
      const plan = await planRun(workspaceOf(flags), request);
      try {
        if (!flags.dryRun) return await runAndPresent(plan, { ...flags, resumable: !flags.replay });
        for (const text of plan.notes) note(text);
        const estimate = await estimatePlan(plan);
        if (flags.json) printJson(estimate);
        else print(describeEstimate(estimate));
      } finally {
        await plan.close();
      }
    });
}

/** `run` may be left out, so it is given any word that is no command. */
function refuseMistypedCommand(program: Command, word = ""): void {
  if (!/^[a-z]+$/i.test(word) || existsSync(word)) return;
  const commands = program.commands.map((command) => command.name());
  throw new UsageError(`There is no command or file "${word}".${suggestName(word, commands)}`);
}

function shard(text: string): RunRequest["shard"] {
  const [index = 0, count = 0] = /^(\d+)\/(\d+)$/.exec(text)?.slice(1).map(Number) ?? [];
  if (index < 1 || index > count) throw new InvalidArgumentError("Write it as I/N, with I from 1 to N.");
  return { index, count };
}
