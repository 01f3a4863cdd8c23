import { type Run, streamed } from "../core/run.js";
import { consoleReport } from "../report/console-report.js";
import { type ReportFormat, writeReport } from "../workspace/write-report.js";
import type { Report } from "./run-tests.js";

export type Reportable = Report | Run | Run[];

/** Prints the console report, and resolves to its text. */
export async function toConsole(report: Reportable, { verbose = false } = {}): Promise<string> {
  let text = "";
  for await (const piece of consoleReport(runsOf(report), { verbose })) text += piece;
  process.stdout.write(text);
  return text;
}

export const toHtml = writing("html");
export const toJson = writing("json");
export const toCsv = writing("csv");
export const toJunit = writing("junit");
export const toMarkdown = writing("markdown");

function writing(format: ReportFormat) {
  return (report: Reportable, path: string): Promise<void> => writeReport(path, runsOf(report), format);
}

function runsOf(report: Reportable) {
  return ("runs" in report ? report.runs : [report].flat()).map(streamed);
}
