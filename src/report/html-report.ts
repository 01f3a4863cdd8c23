import { writeFile } from "node:fs/promises";
import type { StreamedRun } from "../core/run.js";
import { describeTotals } from "../core/wording.js";

/** One self-contained page for one run, or for several side by side. */
export async function writeHtmlReport(path: string, runs: StreamedRun[]): Promise<void> {
  await writeFile(path, page(runs.map(({ header }) => `${header.model}: ${describeTotals(header.summary)}`)));
}

export async function writeLeaderboardHtml(path: string, leaderboard: object): Promise<void> {
  await writeFile(path, page([JSON.stringify(leaderboard, null, 2)]));
}

const page = (lines: string[]) =>
  `<!doctype html><meta charset="utf-8"><title>EvalLens</title><pre>${lines.join("\n").replace(/[&<]/g, (c) => `&#${c.charCodeAt(0)};`)}</pre>`;
