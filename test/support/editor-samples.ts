import { cpSync } from "node:fs";
import { join } from "node:path";
import type { EditorWindow } from "./editor-window.js";
import { PROJECT } from "./paths.js";

/** Fills the folder with samples/, without any results. */
export function copySamples(root: string): string {
  cpSync(join(PROJECT, "samples"), root, { recursive: true, filter: (path) => !path.endsWith("results") });
  return root;
}

/** With the samples' test file open and run: keeps that run as the baseline, runs the second bot, and compares. */
export async function compareWithSecondBot(window: EditorWindow): Promise<void> {
  await window.command("EvalLens: Set as Baseline");
  await window.message("Commit test_cases.json.baseline.json").waitFor();
  await window.replace("./bot.ts", "./bot-v2.ts");
  await window.lens("bot-v2.ts#answer").waitFor();
  await window.lens("Run All").click();
  await window.lens("5 of 8 passed").waitFor();
  await window.command("EvalLens: Compare Runs");
  await window.panel.getByText("Gate failed").waitFor();
}
