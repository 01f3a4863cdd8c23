import { sep } from "node:path";
import picocolors from "picocolors";
import { terminalText } from "../report/terminal-text.js";

/** Whether standard output may be coloured. */
export const colour = process.stdout.isTTY === true && picocolors.isColorSupported;

/** A line of the command's result, on standard output. */
export function print(line: string): void {
  process.stdout.write(`${line}\n`);
}

export function printJson(document: unknown): void {
  print(JSON.stringify(document, null, 2));
}

export async function printAll(pieces: AsyncIterable<string>): Promise<void> {
  for await (const piece of pieces) await new Promise((written) => process.stdout.write(piece, written));
}

/** Progress, advice and errors go to standard error, so that standard output stays one document. */
export function note(text: string): void {
  process.stderr.write(`${terminalText(fromHere(text))}\n`);
}

/** Text with its paths written from the current folder. */
export function fromHere(text: string): string {
  const here = process.cwd();
  return here.endsWith(sep) ? text : text.replaceAll(here + sep, "");
}
