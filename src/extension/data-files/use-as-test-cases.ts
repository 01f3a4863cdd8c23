import vscode = require("vscode");

import { TEST_FILE_ENDINGS } from "../../engine/editor-engine.js";
import type { FileCase } from "../../formats/suite-file.js";
import type { CatalogEntry } from "../../workspace/catalog/catalog-entry.js";
import type { Subject } from "../commands/subject.js";
import { projects } from "../projects/projects.js";
import { inBackground, pick, withoutIcons } from "../prompts.js";

type Given = Pick<Subject, "entry" | "cases"> | vscode.Uri | undefined;

export async function useAsTestCases(given: Given): Promise<void> {
  if (given && "entry" in given) return show(given.entry.path, vscode.Uri.file(given.entry.path), given.cases?.[0]);
  const uri =
    given instanceof vscode.Uri
      ? given
      : await pickFile("Use as Test Cases", "Which file has the cases?", TEST_FILE_ENDINGS);
  const file = uri && (await testFileLinkingTo(uri));
  if (uri && file) await show(file, uri);
}

/** Opens at the case, or else at the first one that is written in `data`. */
async function show(file: string, data: vscode.Uri, caseId?: string): Promise<void> {
  const { showDataPanel } = await import("./data-panel.js");
  const isWanted = ({ id, writtenIn }: FileCase) => (caseId ? id === caseId : writtenIn === data.fsPath);
  await inBackground("Reading cases", showDataPanel(projects.owning(vscode.Uri.file(file)), file, isWanted));
}

/** The test file that takes its cases from this file; else the file itself. Nothing, if the user backs out. */
async function testFileLinkingTo({ fsPath }: vscode.Uri): Promise<string | undefined> {
  await projects.searched();
  const linking: CatalogEntry[] = [];
  for (const { entry } of projects.testFiles.filter((file) => file.entry.mayLinkTo(fsPath))) {
    const { mapping, dependencies } = await entry.read();
    if (mapping && dependencies.includes(fsPath)) linking.push(entry);
  }
  if (linking.length < 2) return linking[0]?.path ?? fsPath;
  const describe = ({ suite, path }: CatalogEntry) => ({ label: suite.name, detail: path });
  return (await pick(linking, describe, { placeHolder: "The columns of which test file?" }))?.path;
}

/** The file that is showing comes first, and then those that are most likely data. */
export async function pickFile(title: string, placeHolder: string, all: string[]): Promise<vscode.Uri | undefined> {
  const search = (endings: string[]) =>
    vscode.workspace.findFiles(`**/*.{${endings},${String(endings).toUpperCase()}}`, SKIPPED, MOST_LISTED);
  const mayBeSettings = all.filter((ending) => /^(jsonc?|ya?ml)$/.test(ending));
  const found = await Promise.all([all.filter((ending) => !mayBeSettings.includes(ending)), mayBeSettings].map(search));
  const { uri: showing } = (vscode.window.tabGroups.activeTabGroup.activeTab?.input ?? {}) as { uri?: vscode.Uri };
  const isShowing = ({ fsPath }: vscode.Uri) => Number(fsPath === showing?.fsPath);
  const files = found
    .flatMap((uris) => uris.sort((a, b) => a.path.localeCompare(b.path)))
    .filter(({ path }) => !OURS.test(path))
    .sort((a, b) => isShowing(b) - isShowing(a))
    .map((uri) => ({ label: withoutIcons(vscode.workspace.asRelativePath(uri)), uri }));
  const browse = { label: "$(folder-opened) Browse…", alwaysShow: true, uri: undefined };
  const picked =
    files.length > 0 ? await vscode.window.showQuickPick([...files, browse], { title, placeHolder }) : browse;
  if (picked !== browse) return picked?.uri;
  return (await vscode.window.showOpenDialog({ title, filters: { Data: all } }))?.[0];
}

const SKIPPED = "**/{node_modules,results,site-packages,.*}/**";
/** What is kept beside a test file holds no cases. */
const OURS = /\.(baseline|labels)\.json$/;
const MOST_LISTED = 2000;
