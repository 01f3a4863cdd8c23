import vscode = require("vscode");

import { setTimeout } from "node:timers/promises";
import { context } from "./lifetime.js";
import { execute } from "./prompts.js";

let wasOpened = false;

export async function openTour(): Promise<void> {
  const { tabGroups } = vscode.window;
  const open = () => execute("workbench.action.openWalkthrough", `${context.extension.id}#start`);
  const isFirstTime = !wasOpened;
  wasOpened = true;
  await open();
  if (isFirstTime) {
    // The editor reads extensions' walkthroughs only once one is asked for. Until then it shows its own, whose title sticks.
    await setTimeout(300);
    const { activeTab } = tabGroups.activeTabGroup;
    if (activeTab && !activeTab.input) await tabGroups.close(activeTab);
    await open();
  }
  // As a preview, it would be replaced by the next file that is opened.
  await setTimeout(300);
  if (!tabGroups.activeTabGroup.activeTab?.input) await execute("workbench.action.keepEditor");
}

/**
 * This column; or the next, while this one shows the tour, whose steps must stay in view as they are followed.
 * The editor says only that a tab is a page of its own. One that has been given half the window is spared too, as the
 * tour is when the editor opened it and its first step opened a file beside it.
 */
export function clearOfTour(wanted: vscode.ViewColumn): vscode.ViewColumn {
  const { all, activeTabGroup } = vscode.window.tabGroups;
  const column = wanted > 0 ? wanted : activeTabGroup.viewColumn + (wanted === vscode.ViewColumn.Beside ? 1 : 0);
  const tab = all.find(({ viewColumn }) => viewColumn === column)?.activeTab;
  const isTour = tab && !tab.input && (wasOpened || all.length > 1 || tab.label.includes("EvalLens"));
  return isTour ? column + 1 : wanted;
}
