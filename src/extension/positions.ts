import vscode = require("vscode");

import type { Span } from "../core/problem.js";
import { isBinaryFile } from "../engine/editor-engine.js";
import type { Subject } from "./commands/subject.js";
import { execute } from "./prompts.js";
import { clearOfTour } from "./tour.js";

export function rangeOf({ line, column, endLine, endColumn }: Span): vscode.Range {
  return new vscode.Range(line - 1, column - 1, endLine - 1, endColumn - 1);
}

/** Opens the file with the cursor at this place, in the group where it is already showing if there is one. */
export async function reveal(
  { file, line, column }: Pick<Span, "file" | "line" | "column">,
  preserveFocus = false,
): Promise<void> {
  const uri = vscode.Uri.file(file);
  if (isBinaryFile(file)) return showCases(uri);
  const showing = vscode.window.visibleTextEditors.find(({ document }) => document.uri.fsPath === uri.fsPath);
  const start = new vscode.Position(line - 1, column - 1);
  await vscode.window.showTextDocument(uri, {
    preserveFocus,
    selection: new vscode.Range(start, start),
    viewColumn: showing?.viewColumn ?? clearOfTour(vscode.ViewColumn.One),
  });
}

/** The page of a file's cases and columns, which is also the only view of cases in a file that is not text. */
export async function showCases(of: vscode.Uri | Pick<Subject, "entry" | "cases">): Promise<void> {
  await execute("evallens.useAsTestCases", of);
}

export async function revealCase(entry: Subject["entry"], caseId?: string): Promise<void> {
  const span = caseId === undefined ? undefined : (await entry.list()).caseNamed(caseId)?.span;
  if (isBinaryFile(span?.file ?? entry.path)) return showCases({ entry, cases: caseId === undefined ? [] : [caseId] });
  await reveal(span ?? { file: entry.path, line: 1, column: 1 });
}
