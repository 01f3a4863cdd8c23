import vscode = require("vscode");

import { describePrune, describeRuns } from "../../report/prune-text.js";
import { requireTrust } from "../running/trust.js";
import { tell } from "../tell.js";
import type { Commands, Services } from "./register-commands.js";
import { projectFor } from "./subject.js";

export function pruneCommands({ projects }: Services): Commands {
  return {
    async prune() {
      const project = requireTrust() ? await projectFor(projects) : undefined;
      if (!project) return;
      const { planPrune, prune } = await import("../../workspace/prune.js");
      const workspace = await project.open();
      const plan = await withProgress("Looking for old runs", () => planPrune(workspace));
      const { headline, details } = describePrune(plan, MOST_LINES);
      if (plan.groups.length === 0) return tell(headline);
      const detail = [...details, "This cannot be undone."].join("\n");
      if (!(await vscode.window.showWarningMessage(headline, { modal: true, detail }, "Remove"))) return;
      tell(`Removed ${describeRuns(await withProgress("Removing old runs", () => prune(workspace, plan)))}.`);
    },
  };
}

/** A dialog does not scroll. */
const MOST_LINES = 8;

function withProgress<Value>(title: string, work: () => Promise<Value>): Thenable<Value> {
  return vscode.window.withProgress({ location: vscode.ProgressLocation.Window, title }, work);
}
