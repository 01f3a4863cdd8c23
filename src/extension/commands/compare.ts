import vscode = require("vscode");

import type { RunHeader } from "../../core/run.js";
import { describeTotals } from "../../core/wording.js";
import { withoutIcons } from "../plain-text.js";
import { requireTrust } from "../running/trust.js";
import { tell } from "../tell.js";
import type { Commands, Services } from "./register-commands.js";
import { type Given, testFileFor } from "./subject.js";

export function compareCommands({ projects }: Services): Commands {
  return {
    async setBaseline(given: Given) {
      const subject = requireTrust() ? await testFileFor(projects, given) : undefined;
      if (!subject) return;
      const { listRuns } = await import("../../store/run-headers.js");
      const { storedRun } = await import("../../store/stored-run.js");
      const { saveBaseline } = await import("../../workspace/baseline.js");
      const workspace = await subject.project.open();
      const runs = (await listRuns(workspace.resultsDir, subject.entry.suite)).filter(
        ({ scope, state }) => scope.kind === "full" && state === "complete",
      );
      if (runs.length === 0) {
        const message = "A baseline is a whole run of the file, and there is none yet.";
        void vscode.window
          .showInformationMessage(message, "Run All")
          .then((run) => run && vscode.commands.executeCommand("evallens.run", { ...subject, cases: undefined }));
        return;
      }
      const header = await pickRun(runs);
      if (!header) return;
      const path = await saveBaseline(workspace, storedRun(workspace.resultsDir, header));
      const saved = `The baseline is now ${header.model}, ${describeTotals(header.summary)}.`;
      tell(`${saved} Commit ${vscode.workspace.asRelativePath(path)} to gate changes in CI.`);
    },
  };
}

/** The newest run, with no question unless several models or prompts have been run. */
async function pickRun(runs: RunHeader[]): Promise<RunHeader | undefined> {
  const newest = runs.filter(
    (run) => run === runs.find(({ model, template }) => model === run.model && template === run.template),
  );
  if (newest.length === 1) return newest[0];
  const items = newest.map((header) => ({
    label: withoutIcons(header.template === "default" ? header.model : `${header.model} · ${header.template}`),
    description: describeTotals(header.summary),
    header,
  }));
  return (await vscode.window.showQuickPick(items, { title: "Set as Baseline", placeHolder: "Whose latest run?" }))
    ?.header;
}
