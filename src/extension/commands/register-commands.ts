import vscode = require("vscode");

import { messageOf } from "../../core/errors.js";
import { importLog } from "../data-files/import-log.js";
import { useAsTestCases } from "../data-files/use-as-test-cases.js";
import { keep, log } from "../lifetime.js";
import { tell } from "../prompts.js";
import { benchmarkCommands } from "./benchmarks.js";
import { generateCommands } from "./generate-cases.js";
import { improveCommands } from "./improve-prompt.js";
import { race } from "./race.js";
import { resultCommands } from "./results.js";
import { runCommands } from "./run-tests.js";
import { setUpCommands } from "./set-up.js";

export function registerCommands(): void {
  const groups = [
    runCommands,
    benchmarkCommands,
    resultCommands,
    setUpCommands,
    generateCommands,
    improveCommands,
    { race, useAsTestCases, importLog },
  ];
  for (const [name, handle] of groups.flatMap(Object.entries<(given: never, selected?: never[]) => unknown>)) {
    const guarded = async (...given: never[]) => {
      // A tree row that is being redrawn arrives as nothing, and the open file must not be run in its place.
      if (given.length > 0 && !given[0] && SPENDS_ON_A_ROW.test(name)) return;
      try {
        // A tree, like the Explorer, adds the whole selection when the row that was clicked is one of several.
        const [clicked, selected] = given;
        return await handle(
          clicked as never,
          Array.isArray(selected) ? (selected as never[]).filter(Boolean) : undefined,
        );
      } catch (thrown) {
        log.error(thrown instanceof Error ? thrown : String(thrown));
        tell(messageOf(thrown), "Error", { "Show Log": () => log.show() });
      }
    };
    keep(vscode.commands.registerCommand(`evallens.${name}`, guarded));
  }
}

const SPENDS_ON_A_ROW = /^run(Case|Failed|Changed|Reusing)?$/;
