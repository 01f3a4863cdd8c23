import type { Command } from "commander";
import { describePrune, describeRuns } from "../../report/prune-text.js";
import { terminalText } from "../../report/terminal-text.js";
import { askInTerminal, isInteractive } from "../interaction.js";
import { note, print, printJson } from "../output.js";
import { workspaceOf } from "../run-flags.js";

export function pruneCommand(program: Command): void {
  program
    .command("prune")
    .description("remove the stored runs that later ones have replaced")
    .option("-y, --yes", "remove them without asking")
    .option("--json", "print one JSON document")
    .action(async ({ yes, json }: { yes?: boolean; json?: boolean }) => {
      const { planPrune, prune } = await import("../../workspace/prune.js");
      const workspace = workspaceOf();
      const plan = await planPrune(workspace);
      const say = json ? note : (line: string) => print(terminalText(line));
      const { headline, details } = describePrune(plan);
      for (const line of [headline, ...details]) say(line);

      const wanted = plan.groups.length > 0;
      const agreed = wanted && (yes || (isInteractive() && (await askInTerminal("Remove them for good?"))));
      const removed = agreed ? await prune(workspace, plan) : [];
      if (wanted)
        say(agreed ? `Removed ${describeRuns(removed)}.` : "Nothing was removed. To remove them: evallens prune --yes");
      if (json) printJson({ ...plan, removed });
    });
}
