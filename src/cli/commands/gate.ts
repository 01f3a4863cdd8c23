import { extname } from "node:path";
import { type Command, Option } from "commander";
import { messageOf, UsageError } from "../../core/errors.js";
import { DEFAULT_MAX_DROP, type GateOptions } from "../../core/gate/gate-result.js";
import { isTestFile } from "../../formats/test-file-names.js";
import type { GateFormat } from "../../report/gate-report.js";
import { writeWholeFile } from "../../report/write-whole-file.js";
import { gateRule } from "../../workspace/gate-rule.js";
import { EXIT } from "../exit.js";
import { addChoiceFlags, type ChoiceFlags, choicesOf, scoreGap } from "../gate-flags.js";
import { colour, note } from "../output.js";
import { checkOutputPath } from "../output-path.js";
import { workspaceOf } from "../run-flags.js";

interface Flags extends GateOptions, ChoiceFlags {
  format?: GateFormat;
  output?: string;
  json?: boolean;
}

export function gateCommand(program: Command): void {
  const command = program
    .command("gate")
    .description("fail if a run is worse than its baseline")
    .argument("<baseline>", "a baseline, a run's file or a JSON report")
    .argument("<candidate>", "the same, or a test file, meaning the current run of each model and prompt")
    .option(
      "--max-drop <amount>",
      `the most by which a scorer's mean may drop; by default ${DEFAULT_MAX_DROP}`,
      scoreGap,
    )
    .option("--significant", "fail or pass only where chance is ruled out");
  addChoiceFlags(command)
    .option("-o, --output <path>", "write the report here as well")
    .addOption(
      new Option("-f, --format <format>", "the report's format; by default that of the ending").choices(FORMATS),
    )
    .option("--json", "print one JSON document")
    .action(async (baselineName: string, candidateName: string, flags: Flags) => {
      const { json, output, format, maxDrop, significant } = flags;
      checkOutputPath(output, [baselineName, candidateName]);
      if (isTestFile(baselineName) && candidateName.endsWith(".baseline.json")) {
        throw new UsageError(`The baseline goes first: evallens gate ${candidateName} ${baselineName}`);
      }
      const [before, after] = choicesOf(flags);
      // The distributions take time to load, which no other command should pay.
      const { gateText } = await import("../../report/gate-report.js");
      const { gateRuns } = await import("../../workspace/gate-runs.js");
      const workspace = workspaceOf({ maxDrop, significant });
      const sides = [
        { name: baselineName, ...before },
        { name: candidateName, ...after },
      ] as const;
      const report = await gateRuns(workspace, ...sides, gateRule(workspace));
      process.exitCode = { pass: EXIT.passed, fail: EXIT.failed, inconclusive: EXIT.none }[report.verdict];
      process.stdout.write(gateText(report, json ? "json" : (!output && format) || "console", colour));
      if (!output) return;
      try {
        await writeWholeFile(output, gateText(report, format ?? BY_ENDING[extname(output).toLowerCase()] ?? "console"));
      } catch (thrown) {
        note(`The report could not be written: ${messageOf(thrown)}`);
        process.exitCode ||= EXIT.none;
      }
    });
}

const FORMATS: GateFormat[] = ["console", "junit", "markdown", "json"];
const BY_ENDING: Record<string, GateFormat> = { ".xml": "junit", ".md": "markdown", ".json": "json" };
