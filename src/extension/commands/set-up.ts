import { showPreview } from "../file/request-preview.js";
import { context, log } from "../lifetime.js";
import { askForKey, forgetKeyOrConsent } from "../models/key-prompts.js";
import { selectModels, selectRater } from "../models/model-picker.js";
import type { Project } from "../projects/project.js";
import { projects } from "../projects/projects.js";
import { execute, inBackground, requireTrust, tell } from "../prompts.js";
import { clearOfTour, openTour } from "../tour.js";
import { actingOn, activeProject, caseFor, projectFor } from "./subject.js";

import vscode = require("vscode");

export const setUpCommands = {
  init: actingOn(() => projectFor(), init),
  selectModel: actingOn(projectFor, selectModels),
  clearModel: async () => (await projectFor())?.choose({ models: undefined }),
  selectRater: actingOn(projectFor, selectRater),
  setKey: () => askForKey(activeProject() ?? projects.all[0]),
  forgetKey: () => forgetKeyOrConsent(projects.all),
  updatePrices: actingOn(() => projectFor(), updatePrices),
  previewRequest: actingOn(caseFor, showPreview),
  refresh: () => projects.refresh(),
  showLog: () => log.show(),
  openSettings: () => execute("workbench.action.openSettings", `@ext:${context.extension.id}`),
  openWalkthrough: openTour,
};

async function updatePrices({ engine }: Project): Promise<void> {
  // The workspace's .env can name the address.
  if (!requireTrust()) return;
  const { said } = await inBackground("Fetching prices", engine.updatePrices());
  for (const project of projects.all) project.settingsChanged();
  tell(said);
}

async function init({ engine, catalog }: Project): Promise<void> {
  const { testFile } = await engine.init();
  catalog.add(testFile);
  await vscode.window.showTextDocument(vscode.Uri.file(testFile), {
    viewColumn: clearOfTour(vscode.ViewColumn.Active),
    preview: false,
  });
}
