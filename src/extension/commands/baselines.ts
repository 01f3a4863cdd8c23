import vscode = require("vscode");

import { describeRun } from "../../core/browse/describe-run.js";
import { baselineLabel } from "../../core/gate/pairing.js";
import type { RunHeader } from "../../core/run.js";
import { describeTotals, plural } from "../../core/wording.js";
import type { MayReplace } from "../../workspace/gate/baseline.js";
import { confirm, execute, pick, tell } from "../prompts.js";
import type { Subject } from "./subject.js";

export async function setBaseline({ project, entry }: Subject): Promise<void> {
  const runs = (await project.engine.history(entry.suite)).currentRuns();
  if (runs.length === 0) {
    const run = { "Run All": () => execute("evallens.run", { project, entry }) };
    return tell("A baseline is a whole run of the file, and there is none yet.", "Information", run);
  }
  const describe = (run: RunHeader | "all") =>
    run === "all"
      ? { label: "Every Model and Prompt", description: "Those whose run is up to date" }
      : { label: baselineLabel(run, runs), description: describeTotals(run.summary) };
  const options = { title: "Set as Baseline", placeHolder: "Whose latest run?" };
  const chosen = runs.length === 1 ? "all" : await pick(["all" as const, ...runs], describe, options);
  if (!chosen) return;
  const choice = chosen === "all" ? {} : chosen;
  const { path, said } = await project.engine.setBaselines(entry.suite.name, choice, undefined, mayReplaceBaseline);
  if (said.saved.length === 0) return;
  const what = said.saved.length > 3 ? plural(said.saved.length, "run") : said.saved.join("; ");
  const commit = `Commit ${vscode.workspace.asRelativePath(path)} to gate changes in CI.`;
  tell([`The baseline now has ${what}.`, ...said.others, commit].join(" "));
}

export const mayReplaceBaseline: MayReplace = ({ path, lost, runs }) => {
  // A baseline keeps no settings, so they tell none of these runs apart.
  const all = [...lost, ...runs].map((run) => ({ ...run, settings: {} }));
  const list = (title: string, some: RunHeader[]) => [
    ...some.slice(0, MOST_RUNS).map((run) => `${title}: ${describeRun({ ...run, settings: {} }, all, "zoned")}`),
    ...(some.length > MOST_RUNS ? [`and ${plural(some.length - MOST_RUNS, "other")}`] : []),
  ];
  const now = lost.length > 0 ? list("Now", lost) : ["Now: a file that cannot be read"];
  const detail = [
    ...now,
    ...list("New", runs),
    `Later runs are gated against ${vscode.workspace.asRelativePath(path)}.`,
  ];
  return confirm("Replace the baseline?", detail.join("\n"), "Replace");
};

/** On each side, since a dialog does not scroll. */
const MOST_RUNS = 4;
