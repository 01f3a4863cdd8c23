import { existsSync } from "node:fs";
import { type Command, InvalidArgumentError } from "commander";
import { UsageError } from "../../core/errors.js";
import { describeEstimate, type Estimate } from "../../core/estimate.js";
import { suggestName } from "../../core/problem.js";
import { FETCH_PRICES } from "../../core/wording.js";
import type { RunPlan } from "../../engine/engine.js";
import { jsonReport } from "../../engine/reports.js";
import type { RunRequest } from "../../workspace/planning/run-request.js";
import { note, print, printAll, printJson } from "../output.js";
import { addReportFlags, notePlan, type ReportFlags, runAndPresent } from "../present-runs.js";
import { addJudgeFlags, addRunFlags, collect, engineOf, type RunFlags, requestOf, wholeNumber } from "../run-flags.js";

interface Flags extends RunFlags, ReportFlags, Pick<RunRequest, "repeat" | "shard" | "resume" | "batch"> {
  case?: string[];
  failed?: boolean;
}

export function runCommands(program: Command): void {
  const command = program
    .command("run", { isDefault: true })
    .description("run test files or a benchmark")
    .argument("[files...]", "test files");
  addReportFlags(addRunFlags(command))
    .option("--case <id>", "only this case, by id or name (repeatable)", collect)
    .option("--failed", "only the cases whose latest result is not a pass")
    .option("--repeat <count>", "ask each case this many times", wholeNumber)
    .option("--resume", "continue the latest matching run, and retry its errors")
    .option("--dry-run", "show the calls, tokens and price, and call no model")
    .option("--shard <index/count>", "run one part, such as 2/4, for `merge` to join", shard)
    .option("--batch", "use the provider's Batch API: half price, within a day")
    .action(async (files: string[], flags: Flags) => {
      refuseMistypedCommand(program, files[0]);
      const { repeat, shard, resume, batch } = flags;
      const engine = engineOf(flags);
      const request = { ...requestOf(files, flags), repeat, shard, resume, batch };
      await engine.refuseWrongFolder(request);
      const cases = flags.failed ? [...(flags.case ?? []), ...(await engine.failedCases(request))] : flags.case;
      if (cases?.length === 0) return flags.json ? printAll(jsonReport([])) : print("No case failed last time.");
      const plan = await engine.plan({ ...request, cases, only: flags.failed && !flags.case ? "failed" : undefined });
      try {
        if (!flags.dryRun) return await runAndPresent(plan, { ...flags, resumable: !flags.replay });
        notePlan(plan);
        if (plan.ranCode.length > 0)
          note(`To build its prompts, a dry run runs your code: ${plan.ranCode.join(", ")}.`);
        refuseUnusable(plan);
        const estimate = await plan.estimate();
        if (flags.json) printJson(estimate);
        else await printEstimates(plan, estimate);
      } finally {
        await plan.close();
      }
    });

  const score = program
    .command("score")
    .description("score outputs that you already have")
    .argument("<file>", "a test file")
    .argument("<outputs>", 'JSON, JSONL, YAML or CSV with an "output" for each case');
  addReportFlags(addJudgeFlags(score)).action(async (file: string, outputs: string, flags: RunFlags & ReportFlags) => {
    const plan = await engineOf(flags).planScoring(file, outputs, { reuse: flags.reuse });
    await runAndPresent(plan, flags).finally(plan.close);
  });
}

/** An estimate of no calls would read as a run that is ready and free. */
function refuseUnusable({ jobs }: RunPlan): void {
  const causes = new Set<string>();
  for (const { job } of jobs) {
    for (const { invalid } of job.suite.cases) {
      if (invalid === undefined) return;
      causes.add(invalid);
    }
  }
  if (causes.size > 0) throw new UsageError(`No case can run. ${[...causes].slice(0, 3).join("\n")}`);
}

async function printEstimates(plan: RunPlan, total: Estimate): Promise<void> {
  const models = new Set(plan.jobs.map(({ run }) => run.model));
  for (const model of models.size > 1 ? models : []) {
    const part = await plan.estimate(plan.jobs.filter(({ run }) => run.model === model));
    print(`${model}: ${describeEstimate(part)}`);
  }
  print(`${models.size > 1 ? "In all: " : ""}${describeEstimate(total)}`);
  if (total.unpriced.length > 0) note(`For a price that is unknown, set EVALLENS_PRICES or ${FETCH_PRICES}.`);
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
