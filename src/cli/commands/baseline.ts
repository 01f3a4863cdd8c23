import type { Command } from "commander";
import type { RunHeader } from "../../core/run.js";
import { terminalText } from "../../report/terminal-text.js";
import type { SavedBaseline } from "../../workspace/baseline.js";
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
    .description("save each model's run as its baseline, in a file to commit")
    .argument("<run>", "a test file, meaning its current runs; or a run's file or JSON report");
  addChoiceFlags(command)
    .option("-o, --output <path>", "where to save it; by default beside the test file")
    .option("--json", "print one JSON document")
    .action(async (name: string, flags: Flags) => {
      const { describeSaved, setBaselines } = await import("../../workspace/baseline.js");
      const { findRuns } = await import("../../workspace/find-run.js");
      const workspace = workspaceOf();
      const found = await findRuns(workspace, name, choicesOf(flags)[1]);
      const alone = Boolean(flags.model ?? flags.template);
      const baseline = await setBaselines(workspace, found, { path: flags.output, alone });
      if (flags.json) return printJson(asJson(baseline));
      const { saved, others } = describeSaved(baseline);
      for (const line of [...saved.map((run) => `Saved ${fromHere(baseline.path)}: ${run}.`), ...others]) {
        print(terminalText(line));
      }
    });
}

function asJson({ path, saved, kept, removed }: SavedBaseline) {
  const runs = saved.map(({ model, template, scope, summary: { total, passed } }) => ({
    model,
    template,
    scope,
    total,
    passed,
  }));
  const names = (others: RunHeader[]) =>
    others.length > 0 ? others.map(({ model, template }) => ({ model, template })) : undefined;
  return { path, ...(runs.length > 1 ? { runs } : runs[0]), kept: names(kept), removed: names(removed) };
}
