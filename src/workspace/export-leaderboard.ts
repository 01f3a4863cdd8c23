import { mkdir, writeFile } from "node:fs/promises";
import { dirname, join } from "node:path";
import type { Leaderboard } from "../core/leaderboard/leaderboard.js";
import { leaderboardCsv } from "../report/csv-leaderboard.js";
import { writeLeaderboardHtml } from "../report/html-report.js";
import { folderOf } from "../store/names.js";
import type { Workspace } from "./workspace.js";

/** Writes the file, by default in the results folder, and returns its path. */
export async function exportLeaderboard(
  { resultsDir }: Workspace,
  leaderboard: Leaderboard,
  format: "html" | "csv",
  path = join(resultsDir, `leaderboard${leaderboard.suite ? `_${folderOf(leaderboard.suite)}` : ""}.${format}`),
): Promise<string> {
  await mkdir(dirname(path), { recursive: true });
  await (format === "html" ? writeLeaderboardHtml(path, leaderboard) : writeFile(path, leaderboardCsv(leaderboard)));
  return path;
}
