import type { Command } from "commander";
import { mergeShards } from "../../workspace/merge-shards.js";
import { openRuns } from "../../workspace/open-runs.js";
import { exitCodeOf } from "../exit.js";
import { addReportFlags, checkReportFlags, presentRuns, type ReportFlags } from "../present-runs.js";
import { workspaceOf } from "../run-flags.js";

export function mergeCommand(program: Command): void {
  const command = program
    .command("merge")
    .description("join the shards of a run")
    .argument("<runs...>", "the shards' result files, or folders that hold them");
  addReportFlags(command)
    .option("--json", "print one JSON document")
    .action(async (names: string[], flags: ReportFlags) => {
      checkReportFlags(flags, names);
      const workspace = workspaceOf();
      const runs = await mergeShards(
        workspace,
        await openRuns(workspace, names, ({ scope }) => scope.kind === "shard"),
      );
      process.exitCode = exitCodeOf(runs.map(({ header }) => header));
      await presentRuns(runs, flags);
    });
}
