import { renameSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import * as vscode from "vscode";
import { HOST_TESTS } from "./host-tests.js";

/** What VS Code calls. code-server has no exit code to give, so the outcome is also left beside this module. */
export async function run(): Promise<void> {
  await vscode.extensions.getExtension("evallens.evallens")?.activate();
  const outcomes: Record<string, string> = {};
  for (const [name, test] of Object.entries(HOST_TESTS)) {
    outcomes[name] = await test().then(
      () => "passed",
      (thrown) => String(thrown?.stack ?? thrown),
    );
  }
  writeFileSync(join(__dirname, "outcomes.part"), JSON.stringify(outcomes));
  renameSync(join(__dirname, "outcomes.part"), join(__dirname, "outcomes.json"));
  const failed = Object.entries(outcomes).filter(([, outcome]) => outcome !== "passed");
  if (failed.length > 0) throw new Error(failed.map((failure) => failure.join("\n")).join("\n\n"));
}
