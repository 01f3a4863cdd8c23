import { extname } from "node:path";
import type { StreamedRun } from "../core/run.js";
import { csvReport } from "../report/csv-report.js";
import { writeHtmlReport } from "../report/html-report.js";
import { jsonReport } from "../report/json-report.js";
import { junitReport } from "../report/junit-report.js";
import { markdownReport } from "../report/markdown-report.js";
import { writeWholeFile } from "../report/write-whole-file.js";

/** Every file format that runs can be written in. */
export const REPORT_FORMATS = {
  html: { extension: ".html", write: writeHtmlReport },
  json: { extension: ".json", write: streaming(jsonReport) },
  csv: { extension: ".csv", write: streaming(csvReport) },
  junit: { extension: ".xml", write: streaming(junitReport) },
  markdown: { extension: ".md", write: streaming(markdownReport) },
};

export type ReportFormat = keyof typeof REPORT_FORMATS;

/** The format follows the file's ending unless it is given, and is HTML for an ending that names none. */
export async function writeReport(path: string, runs: StreamedRun[], format?: ReportFormat): Promise<void> {
  const byEnding = Object.values(REPORT_FORMATS).find(({ extension }) => extension === extname(path).toLowerCase());
  await (format ? REPORT_FORMATS[format] : (byEnding ?? REPORT_FORMATS.html)).write(path, runs);
}

function streaming(report: (runs: StreamedRun[]) => AsyncIterable<string>) {
  return (path: string, runs: StreamedRun[]) => writeWholeFile(path, report(runs));
}
