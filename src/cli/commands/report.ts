import type { Command } from "commander";
import { openRuns } from "../../workspace/open-runs.js";
import { REPORT_FORMATS } from "../../workspace/write-report.js";
import { addReportFlags, checkReportFlags, presentRuns, type ReportFlags } from "../present-runs.js";
import { workspaceOf } from "../run-flags.js";

export function reportCommand(program: Command): void {
  const command = program
    .command("report")
    .description("show stored runs, or write them as one report")
    .argument("<runs...>", "result files, folders that hold them, or test files, meaning their latest runs");
  addReportFlags(command)
    .option("-v, --verbose", "show every failure whole")
    .option("--json", "print one JSON document")
    .action(async (names: string[], flags: ReportFlags) => {
      const output = flags.output ?? (flags.format && `report${REPORT_FORMATS[flags.format].extension}`);
      checkReportFlags({ ...flags, output }, names);
      await presentRuns(await openRuns(workspaceOf(), names), { ...flags, output });
    });
}
