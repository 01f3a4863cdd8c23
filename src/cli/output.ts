import { sep } from "node:path";
import { CommanderError } from "commander";
import picocolors from "picocolors";
import { messageOf, UsageError } from "../core/errors.js";
import { ProblemsError } from "../core/problem.js";
import { type RunHeader, wasRefused } from "../core/run.js";
import { overviewOf } from "../core/summary.js";
import { terminalText } from "../core/wording.js";

/** Whether standard output may be coloured. */
export const colour = process.stdout.isTTY === true && picocolors.isColorSupported;

/** A line of the command's result, on standard output. */
export function print(line: string): void {
  process.stdout.write(`${terminalText(fromHere(line))}\n`);
}

/** A conclusion, with its details indented under it. */
export function printFindings(lines: string[]): void {
  print(lines.join("\n  "));
}

export function printJson(document: unknown): void {
  process.stdout.write(`${JSON.stringify(document, null, 2)}\n`);
}

export async function printAll(pieces: AsyncIterable<string>): Promise<void> {
  for await (const piece of pieces) await new Promise((written) => process.stdout.write(piece, written));
}

/** Progress, advice and errors go to standard error, so that standard output stays one document. */
export function note(text: string): void {
  process.stderr.write(`${terminalText(fromHere(text))}\n`);
}

/** Text with its paths written from the current folder. */
function fromHere(text: string): string {
  const here = process.cwd();
  return here.endsWith(sep) ? text : text.replaceAll(here + sep, "");
}

export const EXIT = { passed: 0, failed: 1, usage: 2, none: 3 } as const;

export function exitCodeOf(runs: RunHeader[]): number {
  return runs.every(wasRefused) ? EXIT.usage : EXIT[overviewOf(runs).verdict];
}

/** Ends a command that threw. A crash of ours must never look like a failed test. */
export function reportFailure(thrown: unknown): void {
  const usage = thrown instanceof UsageError || thrown instanceof CommanderError;
  const unexpected = !usage && thrown instanceof Error && !("code" in thrown);
  if (!(thrown instanceof CommanderError)) note(unexpected ? (thrown.stack ?? thrown.message) : messageOf(thrown));
  const remedy = thrown instanceof UsageError ? thrown.remedy : undefined;
  if (remedy?.action === "allow-host") note(`To allow it, add: --allow-host ${remedy.host}`);
  if (process.argv.includes("--json")) {
    const problems = thrown instanceof ProblemsError ? thrown.problems : undefined;
    printJson({ error: messageOf(thrown), problems });
  }
  process.exitCode = usage ? EXIT.usage : EXIT.none;
}

/** A report that cannot be written fails the command, and hides no verdict. */
export function noteUnwritten(thrown: unknown): void {
  note(`The report could not be written: ${messageOf(thrown)}`);
  process.exitCode ||= EXIT.none;
}
