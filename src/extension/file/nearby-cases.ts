import vscode = require("vscode");

import type { FileCase } from "../../formats/suite-file.js";
import { keep } from "../lifetime.js";
import { hasCasePerLine, MANY_CASES } from "./lenses.js";

/**
 * The cases that get lenses. In a table that is the one at the cursor. The editor lays out every lens of a file after
 * each edit, so any other long file has them only near what is in view.
 */
export function nearbyCases(cases: FileCase[], uri: vscode.Uri): FileCase[] {
  served.delete(uri.fsPath);
  atCursor.delete(uri.fsPath);
  if (cases.length > 0 && hasCasePerLine(cases, uri.fsPath)) {
    const lines = cursorLines(uri);
    atCursor.set(uri.fsPath, String(lines));
    return [...new Set(lines.flatMap((line) => casesAt(cases, line)))];
  }
  if (cases.length <= MANY_CASES) return cases;
  const stretches = linesAround(uri, MARGIN_LINES);
  served.set(uri.fsPath, stretches);
  const near = stretches.flatMap(([first, last]) => cases.slice(firstFrom(cases, first), firstFrom(cases, last + 1)));
  return [...new Set(near)];
}

export function onMovedAway(onScrolled: () => void, onCursorMoved: () => void): void {
  const check = ({ document: { uri } }: vscode.TextEditor) => {
    const stretches = served.get(uri.fsPath);
    const isServed = ([first, last]: [number, number]) => stretches?.some(([from, to]) => from <= first && last <= to);
    if (stretches && !linesAround(uri, MARGIN_LINES / 3).every(isServed)) onScrolled();
    if (atCursor.has(uri.fsPath) && atCursor.get(uri.fsPath) !== String(cursorLines(uri))) onCursorMoved();
  };
  keep(
    vscode.window.onDidChangeTextEditorVisibleRanges(({ textEditor }) => check(textEditor)),
    vscode.window.onDidChangeTextEditorSelection(({ textEditor }) => check(textEditor)),
    vscode.window.onDidChangeVisibleTextEditors((editors) => editors.forEach(check)),
  );
}

/** The lines that have lenses, by path. */
const served = new Map<string, [first: number, last: number][]>();
const atCursor = new Map<string, string>();
const MARGIN_LINES = 600;

/** A row may span lines, and may be expanded into several cases. */
function casesAt(cases: FileCase[], line: number): FileCase[] {
  const end = firstFrom(cases, line + 1);
  const span = cases[end - 1]?.span;
  return span && line <= span.endLine ? cases.slice(firstFrom(cases, span.line), end) : [];
}

/** The place of the first case on or after this line. Cases are in the file's order, and each line costs a look-up. */
function firstFrom(cases: FileCase[], line: number): number {
  let low = 0;
  for (let high = cases.length; low < high; ) {
    const middle = (low + high) >> 1;
    if ((cases[middle] as FileCase).span.line < line) low = middle + 1;
    else high = middle;
  }
  return low;
}

/** One stretch for each editor that shows the file. */
export function linesAround(uri: vscode.Uri, margin: number): [first: number, last: number][] {
  return editorsOf(uri).map(({ visibleRanges }) => [
    (visibleRanges[0]?.start.line ?? 0) - margin,
    (visibleRanges.at(-1)?.end.line ?? 0) + margin,
  ]);
}

/** Counted from 1, as a span's are. */
const cursorLines = (uri: vscode.Uri) => editorsOf(uri).map(({ selection }) => selection.active.line + 1);

const editorsOf = (uri: vscode.Uri) =>
  vscode.window.visibleTextEditors.filter(({ document }) => document.uri.toString() === uri.toString());
