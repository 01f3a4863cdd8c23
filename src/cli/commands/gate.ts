import type { Command } from "commander";
import { UsageError } from "../../core/errors.js";
import { DEFAULT_MAX_DROP, type GateOptions } from "../../core/gate/gate-result.js";
import type { RunHeader } from "../../core/run.js";
import { isTestFile } from "../../engine/engine.js";
import { checkOutputPath, formatFor, loadGateText, writeWholeFile } from "../../engine/reports.js";
import type { GateFormat } from "../../report/gate-report.js";
import type { SavedBaseline } from "../../workspace/gate/baseline.js";
import { colour, EXIT, noteUnwritten, print, printJson } from "../output.js";
import { addReportFlags, type ReportFlags } from "../present-runs.js";
import { choiceAt, collect, engineOf, type RunFlags, scoreGap, share } from "../run-flags.js";

interface ChoiceFlags extends Pick<RunFlags & ReportFlags, "model" | "output" | "json"> {
  template?: string[];
}

export function gateCommands(program: Command): void {
  const gate = program
    .command("gate")
    .description("fail if a run is worse than its baseline")
    .argument("<baseline>", "a baseline, a run's file or a JSON report")
    .argument("<candidate>", "the same, or a test file, meaning the current run of each model and prompt")
    .option(
      "--max-drop <amount>",
      `the most by which a scorer's mean may drop; by default ${DEFAULT_MAX_DROP}`,
      scoreGap,
    )
    .option("--significant", "fail or pass only where chance is ruled out")
    .option("--min-pass <share>", "the least share of cases that must pass, such as 0.9", share)
    .option("--max-cost-rise <share>", "the most by which a reply's cost may rise: 0.25 is 25%", share)
    .option("--max-latency-rise <share>", "the same, for its latency", share);
  addReportFlags(addChoiceFlags(gate), FORMATS).action(runGate);

  const baseline = program
    .command("baseline")
    .description("save each model's run as its baseline, in a file to commit")
    .argument("<run>", "a test file, meaning its current runs; or a run's file or JSON report");
  addChoiceFlags(baseline)
    .option("-o, --output <path>", "where to save it; by default beside the test file")
    .action(async (name: string, flags: ChoiceFlags) => {
      const saved = await engineOf().setBaselines(name, choiceAt(-1, flags), flags.output);
      if (flags.json) return printJson(asJson(saved));
      for (const line of [...saved.said.saved.map((run) => `Saved ${saved.path}: ${run}.`), ...saved.said.others])
        print(line);
    });
}

async function runGate(
  baseline: string,
  candidate: string,
  flags: ChoiceFlags & GateOptions & { format?: GateFormat },
) {
  const { json, output, format, maxDrop, significant, minPass, maxCostRise, maxLatencyRise } = flags;
  checkOutputPath(output, [baseline, candidate]);
  const written = (output && formatFor(output, FORMATS, format)) || "console";
  if (isTestFile(baseline) && candidate.endsWith(".baseline.json")) {
    throw new UsageError(`The baseline goes first: evallens gate ${candidate} ${baseline}`);
  }
  const engine = engineOf({ maxDrop, significant, minPass, maxCostRise, maxLatencyRise });
  const report = await engine.gate(
    { name: baseline, ...choiceAt(0, flags) },
    { name: candidate, ...choiceAt(-1, flags) },
  );
  const gateText = await loadGateText();
  process.exitCode = { pass: EXIT.passed, fail: EXIT.failed, inconclusive: EXIT.none }[report.verdict];
  process.stdout.write(gateText(report, json ? "json" : (!output && format) || "console", colour));
  if (!output) return;
  const text = gateText(report, written);
  await writeWholeFile(output, text).catch(noteUnwritten);
}

const FORMATS: GateFormat[] = ["console", "junit", "markdown", "json"];

function addChoiceFlags(command: Command): Command {
  return command
    .option("-m, --model <name>", "only this model's runs", collect)
    .option("--template <name>", "only this prompt's runs", collect);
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
