import type { Command } from "commander";
import { initWorkspace } from "../../workspace/init-workspace.js";
import { fromHere, print, printJson } from "../output.js";
import { workspaceOf } from "../run-flags.js";

export function initCommand(program: Command): void {
  program
    .command("init")
    .description("write a starter test file and .env.template")
    .option("--json", "print one JSON document")
    .action(({ json }: { json?: boolean }) => {
      const done = initWorkspace(workspaceOf());
      if (json) return printJson(done);
      for (const path of done.written) print(`Wrote ${fromHere(path)}`);
      for (const path of done.kept) print(`Kept ${fromHere(path)}, which was already there`);
      print(`\nNext: evallens ${fromHere(done.testFile)}`);
    });
}
