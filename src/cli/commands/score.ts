import type { Command } from "commander";
import { planScoring } from "../../workspace/score-outputs.js";
import { addReportFlags, type ReportFlags, runAndPresent } from "../present-runs.js";
import { addJudgeFlags, type RunFlags, workspaceOf } from "../run-flags.js";

export function scoreCommand(program: Command): void {
  const command = program
    .command("score")
    .description("score outputs that you already have")
    .argument("<file>", "a test file")
    .argument("<outputs>", 'JSON, JSONL, YAML or CSV with an "output" for each case');
  addReportFlags(addJudgeFlags(command)).action(
    async (file: string, outputs: string, flags: RunFlags & ReportFlags) => {
      const plan = await planScoring(workspaceOf(flags), file, outputs, { reuse: flags.reuse });
      plan.inputs.push(outputs);
      await runAndPresent(plan, flags).finally(plan.close);
    },
  );
}
