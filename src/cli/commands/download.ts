import type { Command } from "commander";
import { plural } from "../../core/wording.js";
import type { DownloadProgress } from "../../workspace/benchmarks/download-benchmark.js";
import { openWorkspace } from "../../workspace/workspace.js";
import { EXIT } from "../exit.js";
import { note, print, printJson } from "../output.js";
import { collect } from "../run-flags.js";

export function downloadCommand(program: Command): void {
  program
    .command("download")
    .description("fetch a benchmark's data into this folder")
    .argument("<benchmark>", "a built-in benchmark, as `evallens list` names it")
    .option("-s, --subject <name>", "only this subject (repeatable)", collect)
    .option("--mirror <url>", "fetch from this address, laid out as a Pulze Evals checkout")
    .option("--json", "print one JSON document")
    .action(async (name: string, flags: { subject?: string[]; mirror?: string; json?: boolean }) => {
      const { downloadBenchmark } = await import("../../workspace/benchmarks/download-benchmark.js");
      const workspace = openWorkspace({ root: process.cwd(), flags: { mirror: flags.mirror } });
      const result = await downloadBenchmark(workspace, name, { subjects: flags.subject, onProgress });
      const { benchmark, downloaded, present, failed } = result;
      for (const message of new Set(failed.map((failure) => failure.message))) {
        const subjects = failed.filter((failure) => failure.message === message).map(({ subject }) => subject);
        note(`Not downloaded: ${subjects.join(", ")}. ${message}`);
      }
      if (failed.length > 0) process.exitCode = EXIT.none;
      if (flags.json) return printJson(result);
      const rest = [
        present.length > 0 && `${present.length} already here`,
        failed.length > 0 && `${failed.length} missing`,
      ];
      print(
        `${benchmark}: ${[`${plural(downloaded.length, "subject")} downloaded`, ...rest.filter(Boolean)].join(", ")}.`,
      );
    });
}

function onProgress({ done, total, subject, licence }: DownloadProgress): void {
  note(subject === undefined ? `Licence: ${licence}.` : `${done}/${total} ${subject}`);
}
