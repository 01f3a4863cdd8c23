import type { Leaderboard } from "../core/leaderboard/leaderboard.js";
import type { StreamedRun } from "../core/run.js";
import { describeTotals, formatPercent, plural } from "../core/wording.js";
import { Budget, OverBudget, WHOLE } from "./html-budget.js";
import { writePage } from "./html-page.js";
import { rowBlocks } from "./html-rows.js";

/** One self-contained page for one run, or for several side by side. A large one reads its rows more than once. */
export async function writeHtmlReport(path: string, runs: StreamedRun[]): Promise<void> {
  const headers = runs.map(({ header }) => ({ ...header, settings: {}, summary: { ...header.summary, subjects: {} } }));
  const title = `${[...new Set(headers.map(({ suite }) => suite.name))].join(", ")} · EvalLens report`;
  const plain = headers.map(
    ({ model, summary, state }) => `${model}: ${describeTotals(summary)}${state === "complete" ? "" : ` (${state})`}`,
  );
  const totalRows = headers.reduce((sum, { summary }) => sum + summary.total, 0);
  for (let limits = WHOLE; ; ) {
    try {
      const blocks = rowBlocks(runs, new Budget(totalRows, limits));
      return await writePage(path, { title, plain, data: { kind: "runs", runs: headers }, blocks });
    } catch (thrown) {
      if (!(thrown instanceof OverBudget)) throw thrown;
      limits = thrown.limits;
    }
  }
}

export function writeLeaderboardHtml(path: string, leaderboard: Leaderboard): Promise<void> {
  const plain = leaderboard.groups.flatMap(({ label, rows }) => [
    label,
    ...rows.map((row) => `${row.label}: ${formatPercent(row.average)} over ${plural(row.count, "case")}`),
  ]);
  return writePage(path, {
    title: `${leaderboard.title} · EvalLens`,
    plain,
    data: { kind: "leaderboard", leaderboard },
  });
}
