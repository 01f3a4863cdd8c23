import { sameEntrant } from "../../core/browse/columns.js";
import { UsageError } from "../../core/errors.js";
import { collect, isOwnRow, newestFirst, startedTogether } from "../../core/run.js";
import type { GateReport } from "../../report/gate-outline.js";
import { gateReport } from "../../report/gate-report.js";
import { besideSuite } from "../../store/names.js";
import { relativeName } from "../file-paths.js";
import { gateRule } from "../gate/gate-rule.js";
import { gateRuns } from "../gate/gate-runs.js";
import { latestRunsOf } from "../results/find-run.js";
import type { Workspace } from "../workspace.js";

/**
 * A test file's current results against its baseline file, or else against the last whole run before them: the one that
 * later cases were laid over, if any were.
 */
export async function compareLatest(workspace: Workspace, file: string, against: "previous" | "baseline") {
  if (against === "baseline") {
    const name = besideSuite(workspace, { kind: "file", name: file }, "baseline");
    if (!workspace.files.exists(name))
      throw new UsageError(`There is no ${relativeName(workspace, name)}. Compare with the previous run.`);
    const { gates, ungated } = await gateRuns(workspace, { name }, { name: file });
    return { gates, notes: ungated.map(({ model, reason }) => `${model}: ${reason}`) };
  }
  const { history, runs } = await latestRunsOf(workspace, file);
  const gates: GateReport[] = [];
  const notes: string[] = [];
  for (const header of runs) {
    const now = await history.withLaterResults(header);
    const why = await history.whyStale(now);
    if (why) throw new UsageError(`The results are out of date: ${why}. Run what changed first.`);
    const earlier = history.runs.filter(
      (run) =>
        run.scope.kind === "full" && run.state === "complete" && newestFirst(header, run) < 0 && run.id !== header.id,
    );
    const isLaidOver = now.results.some((row) => !isOwnRow(header, row));
    const before = isLaidOver
      ? header
      : (earlier.find((run) => sameEntrant(run, header)) ?? earlier.find((run) => !startedTogether(run, header)));
    if (before)
      gates.push(gateReport(await collect(history.rowsOf(before)), now, await gateRule(workspace, header.suite)));
    else notes.push(`${header.model} has been run once, so there is nothing to compare it with yet.`);
  }
  return { gates, notes };
}
