import type { Command } from "commander";
import { streamed } from "../../core/run.js";
import { describeTotals } from "../../core/wording.js";
import { terminalText } from "../../report/terminal-text.js";
import { addChoiceFlags, type ChoiceFlags, choicesOf } from "../gate-flags.js";
import { fromHere, print, printJson } from "../output.js";
import { workspaceOf } from "../run-flags.js";

interface Flags extends ChoiceFlags {
  output?: string;
  json?: boolean;
}

export function baselineCommand(program: Command): void {
  const command = program
    .command("baseline")
    .description("save a run as the baseline: a file to commit")
    .argument("<run>", "a test file, meaning its latest run; or a run's file or JSON report");
  addChoiceFlags(command)
    .option("-o, --output <path>", "where to save it; by default beside the test file")
    .option("--json", "print one JSON document")
    .action(async (name: string, flags: Flags) => {
      const { saveBaseline } = await import("../../workspace/baseline.js");
      const { findRun } = await import("../../workspace/find-run.js");
      const workspace = workspaceOf();
      const run = await findRun(workspace, name, choicesOf(flags)[1]);
      const path = await saveBaseline(workspace, streamed(run), flags.output);
      const { model, template, scope, summary } = run;
      if (flags.json) return printJson({ path, model, template, scope, total: summary.total, passed: summary.passed });
      const part = scope.kind === "full" ? "" : `, a ${scope.kind} of the suite`;
      print(terminalText(`Saved ${fromHere(path)}: ${model}, ${describeTotals(summary)}${part}.`));
    });
}
