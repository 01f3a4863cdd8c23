import { mkdirSync, statSync } from "node:fs";
import { basename, dirname, extname, join, resolve } from "node:path";
import { messageOf, UsageError } from "../core/errors.js";
import type { Leaderboard } from "../core/leaderboard/leaderboard.js";
import type { StreamedRun } from "../core/run.js";
import { isTestFile } from "../formats/test-file-names.js";
import { writeHtmlReport, writeLeaderboardHtml } from "../report/html-report.js";
import { jsonReport } from "../report/json-report.js";
import { writeWholeFile } from "../report/write-whole-file.js";
import { folderOf } from "../store/names.js";
import { findRecorded } from "../workspace/attachment-files.js";
import { pathKey } from "../workspace/file-paths.js";
import type { Workspace } from "../workspace/workspace.js";

export { consoleReport } from "../report/console-report.js";
export { PAGE_END, pageStart } from "../report/html-page.js";
export { jsonReport } from "../report/json-report.js";
export { describePrune, describeRuns } from "../report/prune-text.js";
export { writeWholeFile };

/** These take time to load, which no other command should pay. */
export const loadGateText = async () => (await import("../report/gate-report.js")).gateText;
export const loadRankingText = async () => (await import("../report/ranking-console.js")).rankingText;
export const loadLeaderboardText = async () => (await import("../report/leaderboard-console.js")).leaderboardText;

/** Every file format that runs can be written in. */
export const REPORT_FORMATS = {
  html: { extension: ".html", write: html },
  json: { extension: ".json", write: streaming(async () => jsonReport) },
  csv: { extension: ".csv", write: streaming(async () => (await import("../report/csv-report.js")).csvReport) },
  junit: { extension: ".xml", write: streaming(async () => (await import("../report/junit-report.js")).junitReport) },
  markdown: {
    extension: ".md",
    write: streaming(async () => (await import("../report/markdown-report.js")).markdownReport),
  },
};

export type ReportFormat = keyof typeof REPORT_FORMATS;

/** The format follows the file's ending unless it is given, and is HTML for an ending that names none. Images are sought from `root`. */
export async function writeReport(
  path: string,
  runs: StreamedRun[],
  format?: ReportFormat,
  root = process.cwd(),
): Promise<void> {
  const formats = Object.keys(REPORT_FORMATS) as ReportFormat[];
  await REPORT_FORMATS[formatFor(path, formats, format) ?? "html"].write(path, runs, root);
}

/**
 * The one of `formats` that the file's ending names, or else the `given` one. A file never gets other content than its
 * ending promises.
 */
export function formatFor<Format extends string>(path: string, formats: Format[], given?: Format): Format | undefined {
  const ending = extname(path).toLowerCase();
  const known = Object.entries(REPORT_FORMATS);
  const named = known.find(([, { extension }]) => extension === ending)?.[0] as Format | undefined;
  if (named ? !formats.includes(named) : /^\.(xlsx?|pdf|docx?|tsv|ya?ml)$/.test(ending)) {
    const endings = known.flatMap(([name, { extension }]) => (formats.includes(name as Format) ? extension : []));
    throw new UsageError(`No report is written as ${ending}. Use one of ${endings.join(", ")}.`);
  }
  if (named && given && named !== given) {
    throw new UsageError(
      `The format is ${given}, but ${basename(path)} is the name of a ${named} file. Change one of them.`,
    );
  }
  return named ?? given;
}

function html(path: string, runs: StreamedRun[], root: string): Promise<void> {
  return writeHtmlReport(path, runs, (record) => findRecorded(root, record));
}

function streaming(load: () => Promise<(runs: StreamedRun[]) => AsyncIterable<string>>) {
  return async (path: string, runs: StreamedRun[]) => writeWholeFile(path, (await load())(runs));
}

/** Writes the file, by default in the results folder, and returns its path. */
export async function exportLeaderboard(
  { resultsDir }: Workspace,
  leaderboard: Leaderboard,
  format: "html" | "csv",
  path = join(resultsDir, `leaderboard${leaderboard.suite ? `_${folderOf(leaderboard.suite)}` : ""}.${format}`),
): Promise<string> {
  await (format === "html"
    ? writeLeaderboardHtml(path, leaderboard)
    : writeWholeFile(path, (await import("../report/csv-report.js")).leaderboardCsv(leaderboard)));
  return path;
}

/** Refuses, before any work is done, a path for a report that cannot be written or that holds the user's own work. */
export function checkOutputPath(output: string | undefined, inputs: string[] = []): void {
  if (output === undefined) return;
  const path = resolve(output);
  try {
    mkdirSync(dirname(path), { recursive: true });
  } catch (thrown) {
    throw new UsageError(`The report cannot be written to ${output}: ${messageOf(thrown)}`);
  }
  const found = statSync(path, { throwIfNoEntry: false });
  if (found?.isDirectory()) throw new UsageError(`${output} is a folder. Name a file for the report.`);
  const precious = isTestFile(path) || /\.(baseline\.json|run\.json|jsonl)$/i.test(path);
  if (found && (precious || inputs.some((input) => pathKey(resolve(input)) === pathKey(path)))) {
    throw new UsageError(`The report would replace ${output}. Choose another path.`);
  }
}
