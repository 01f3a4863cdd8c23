import vscode = require("vscode");

import type { CatalogEntry } from "../../workspace/catalog/catalog-entry.js";
import { describeVerdict, faultsOf } from "../describe-state.js";
import { keep } from "../lifetime.js";
import { rangeOf } from "../positions.js";
import { projects } from "../projects/projects.js";
import { runner } from "../running/runner.js";
import { debounced, throttled } from "../throttle.js";
import { hoverOfOutcome, reasonsIn } from "./failures.js";
import { linesAround } from "./nearby-cases.js";

/**
 * Underlines each failing criterion, and says at the end of a case's first line what is happening to it.
 * The editor asks for new lenses only after half a second, so this is what answers a click on Run at once.
 */
export function registerOutcomeMarks(): void {
  const underline = vscode.window.createTextEditorDecorationType({
    textDecoration: "underline wavy var(--vscode-editorError-foreground) 1px; text-underline-offset: 3px",
    overviewRulerColor: new vscode.ThemeColor("editorOverviewRuler.errorForeground"),
    overviewRulerLane: vscode.OverviewRulerLane.Right,
    rangeBehavior: vscode.DecorationRangeBehavior.ClosedClosed,
  });
  const note = vscode.window.createTextEditorDecorationType({ after: { margin: "0 0 0 2ch" } });
  const justFinished = new Map<CatalogEntry, Set<string>>();

  const draw = async (editor: vscode.TextEditor) => {
    const { document } = editor;
    const { version } = document;
    const underlined: vscode.Range[] = [];
    const notes = new Map<number, vscode.DecorationOptions>();
    for (const { entry } of projects.using(document.uri)) {
      const listing = await entry.list();
      // Notes are drawn only where they can be seen: the editor makes a style rule for each.
      const stretches = linesAround(document.uri, MARGIN_LINES);
      const shown = listing.cases.filter(
        ({ span }) =>
          span.file === document.uri.fsPath &&
          stretches.some(([first, last]) => span.endLine > first && span.line <= last),
      );
      for (const { id, span } of shown) {
        const state = justFinished.get(entry)?.has(id) ? listing.stateOf(id) : undefined;
        const look = entry.pending.has(id)
          ? { ...RUNNING, text: doing(entry, id) ?? RUNNING.text }
          : state && { ...NOTES[state.status], text: describeVerdict(state) };
        if (!look || span.line > document.lineCount || (notes.has(span.line) && state?.status === "passed")) continue;
        const { end } = document.lineAt(span.line - 1).range;
        const after = { contentText: `${look.sign} ${look.text}`.trim(), color: new vscode.ThemeColor(look.color) };
        notes.set(span.line, { range: new vscode.Range(end, end), renderOptions: { after } });
      }
      for (const { span } of reasonsIn(listing, shown, document.uri.fsPath, faultsOf)) underlined.push(rangeOf(span));
    }
    if (document.version !== version) return;
    editor.setDecorations(note, [...notes.values()]);
    editor.setDecorations(underline, underlined);
  };
  const drawNow = () => Promise.all(vscode.window.visibleTextEditors.map(draw));
  const drawAll = throttled(drawNow, 25);
  const fade = debounced(() => {
    justFinished.clear();
    drawAll();
  }, NOTE_MS);
  drawAll();

  keep(vscode.languages.registerHoverProvider({ scheme: "file" }, { provideHover: hoverOfOutcome }));
  keep(
    underline,
    note,
    vscode.window.onDidChangeVisibleTextEditors(drawAll),
    vscode.window.onDidChangeTextEditorVisibleRanges(debounced(drawAll, 60)),
  );
  projects.redrawWith(drawAll);
  runner.onDidChangeActivity(throttled(drawAll, 100));
  projects.onDidChangeCatalog(({ kind, entry, finished }) => {
    if (kind === "text") justFinished.delete(entry);
    if (finished === undefined) return;
    justFinished.set(entry, (justFinished.get(entry) ?? new Set()).add(finished));
    fade();
    // The last words of the reply have just been drawn, and the verdict must not wait out the rest that follows.
    if (entry.pending.size === 0) void drawNow();
  });
}

/** Why a running case waits, or the end of its reply so far. */
function doing(entry: CatalogEntry, id: string): string | undefined {
  for (const { cases, going } of runner.active) {
    const ids = cases.get(entry);
    // A reply comes only to a case that runs alone, and is not to be shown beside another.
    if (!ids || (ids.length === 1 && ids[0] !== id)) continue;
    for (const { header, activity } of going.values()) {
      const text = header.suite.name === entry.suite.name && activity.describe(REPLY_LENGTH, id);
      if (text) return text;
    }
  }
  return undefined;
}

const REPLY_LENGTH = 60;

/** By then the lens says the same. */
const NOTE_MS = 3000;
const MARGIN_LINES = 150;

const RUNNING = { sign: "", text: "Running…", color: "editorCodeLens.foreground" };
const NOTES = {
  passed: { sign: "✓", color: "testing.iconPassed" },
  failed: { sign: "✗", color: "testing.iconFailed" },
  error: { sign: "!", color: "list.warningForeground" },
  waiting: { sign: "?", color: "editorCodeLens.foreground" },
};
