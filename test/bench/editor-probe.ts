import { appendFileSync } from "node:fs";
import { join } from "node:path";
import { PerformanceObserver } from "node:perf_hooks";
import * as vscode from "vscode";

export interface Observation {
  kind: "blocked" | "busy" | "lenses" | "edited";
  at: number;
  ms: number;
}

/** Shares the extension host with EvalLens, and writes down how long it was blocked and how long lenses took. */
export function activate(): void {
  const note = (kind: Observation["kind"], ms: number) =>
    appendFileSync(join(__dirname, "observed.jsonl"), `${JSON.stringify({ kind, at: Date.now(), ms })}\n`);

  let last = performance.now();
  let used = process.cpuUsage();
  setInterval(() => {
    const gap = performance.now() - last;
    const { user, system } = process.cpuUsage(used);
    if (gap > 4 * TICK_MS) {
      note("blocked", gap - TICK_MS);
      // On a crowded machine much of a gap is spent waiting for a core.
      note("busy", Math.min(gap - TICK_MS, (user + system) / 1000));
    }
    used = process.cpuUsage();
    last = performance.now();
  }, TICK_MS);

  let afterEdit = false;
  new PerformanceObserver((list) => {
    const [entry] = list.getEntriesByName("evallens: lenses");
    if (entry && afterEdit) note("lenses", entry.duration);
    if (entry) afterEdit = false;
  }).observe({ entryTypes: ["measure"] });

  // Lenses are asked for at once, so that their time includes reading the edited file.
  vscode.commands.registerTextEditorCommand("probe.edit", async (editor) => {
    const edit = new vscode.WorkspaceEdit();
    edit.insert(editor.document.uri, editor.document.positionAt(editor.document.getText().indexOf("Question")), "x");
    await vscode.workspace.applyEdit(edit);
    afterEdit = true;
    await vscode.commands.executeCommand("vscode.executeCodeLensProvider", editor.document.uri);
    note("edited", 0);
  });
}

const TICK_MS = 4;
