import { appendFileSync, existsSync, readFileSync, rmSync, watch } from "node:fs";
import { join } from "node:path";
import { PerformanceObserver } from "node:perf_hooks";
import * as vscode from "vscode";

export interface Observation {
  kind: "started" | "blocked" | "busy" | "lenses" | "unforced" | "obeyed";
  at: number;
  ms: number;
}

/** Shares the extension host with EvalLens, runs commands on order, and writes down blocks and the lenses' time. */
export function activate(): void {
  const note = (kind: Observation["kind"], ms: number) =>
    appendFileSync(join(__dirname, "observed.jsonl"), `${JSON.stringify({ kind, at: Date.now(), ms })}\n`);

  note("started", 0);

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
    if (entry) note(afterEdit ? "lenses" : "unforced", entry.duration);
    if (entry) afterEdit = false;
  }).observe({ entryTypes: ["measure"] });

  // Lenses are asked for at once, so that their time includes reading the edited file.
  vscode.commands.registerCommand("probe.edit", async () => {
    const editor = vscode.window.activeTextEditor as vscode.TextEditor;
    const edit = new vscode.WorkspaceEdit();
    edit.insert(editor.document.uri, editor.document.positionAt(editor.document.getText().indexOf("Question")), "x");
    await vscode.workspace.applyEdit(edit);
    afterEdit = true;
    await vscode.commands.executeCommand("vscode.executeCodeLensProvider", editor.document.uri);
  });

  const order = join(__dirname, "order");
  watch(__dirname, async (_, name) => {
    if (name !== "order" || !existsSync(order)) return;
    const lines = readFileSync(order, "utf8").split("; ");
    rmSync(order);
    for (const [command = "", ...words] of lines.map((line) => line.split(" ")))
      await vscode.commands.executeCommand(command, ...words.map(toArgument));
    note("obeyed", 0);
  });
}

function toArgument(word: string): vscode.Position | vscode.Uri {
  const [, line, column] = /^(\d+):(\d+)$/.exec(word) ?? [];
  if (line) return new vscode.Position(Number(line) - 1, Number(column) - 1);
  return vscode.Uri.joinPath(vscode.workspace.workspaceFolders?.[0]?.uri as vscode.Uri, word);
}

const TICK_MS = 4;
