import vscode = require("vscode");

import { titleOf } from "../describe-state.js";
import { rangeOf } from "../positions.js";
import type { Project } from "../projects/project.js";
import { projects, type TestFile } from "../projects/projects.js";
import { execute, pick, tell } from "../prompts.js";

/** What a command acts on. A lens or a tree row says; for the palette it is found from the editor, or asked. */
export interface Subject extends TestFile {
  /** All of them, when absent. */
  cases?: string[];
  /** Where in the file a lens found its first case. */
  place?: number;
}

export type Given = Subject | vscode.Uri | undefined;

/** A command that first finds what it acts on, and does nothing if the user backs out. */
export function actingOn<From, Found>(
  find: (given: From) => Promise<Found | undefined>,
  act: (found: Found) => unknown,
) {
  return async (given: From) => {
    const found = await find(given);
    return found && act(found);
  };
}

/** The same for a command that takes several rows, or several files of the Explorer, at once. */
export function actingOnEach(find: (given: Given) => Promise<Subject | undefined>, act: (found: Subject[]) => unknown) {
  return async (given: Given, selected: Given[] = []) => {
    const several = selected.flatMap((one) =>
      one && "entry" in one ? one : one instanceof vscode.Uri ? testFilesNear(one) : [],
    );
    const found = several.length > 1 ? several : [(await find(given)) ?? []].flat();
    return found.length > 0 ? act(found) : undefined;
  };
}

export async function testFileFor(given: Given): Promise<Subject | undefined> {
  if (given && "entry" in given) return asItIsNow(given);
  await projects.searched();
  const near = testFilesNear(given);
  const candidates = near.length > 0 ? near : projects.testFiles;
  if (candidates.length === 1) return candidates[0];
  if (candidates.length === 0)
    return tell("There is no test file here yet.", "Information", {
      "Create a Starter": () => execute("evallens.init"),
    });
  const describe = ({ entry, project }: TestFile) => ({
    label: entry.suite.name,
    description: projects.all.length > 1 ? project.folder.name : undefined,
  });
  return pick(candidates, describe, { placeHolder: "Which test file?" });
}

/** A case with no name is known by its text, so a lens that is clicked straight after an edit holds an id that is gone. */
async function asItIsNow(subject: Subject): Promise<Subject> {
  const { entry, cases, place } = subject;
  if (!cases || place === undefined) return subject;
  const listing = await entry.list();
  if (cases.every((id) => listing.caseNamed(id))) return subject;
  const now = listing.cases.slice(place, place + cases.length).map(({ id }) => id);
  return now.length === cases.length ? { ...subject, cases: now } : subject;
}

/** The case under the cursor; failing that, one that the user picks. */
export async function caseFor(given: Given): Promise<Subject | undefined> {
  const subject = await testFileFor(given);
  if (!subject || subject.cases) return subject;
  const { cases } = await subject.entry.list();
  const editor = vscode.window.activeTextEditor;
  const line = editor?.selection.active.line ?? -1;
  const under = cases.filter(({ span }) => {
    const { start, end } = rangeOf(span);
    return span.file === editor?.document.uri.fsPath && start.line <= line && line <= end.line;
  });
  if (under.length > 0) return { ...subject, cases: under.map(({ id }) => id) };
  const picked = await pick(cases, (testCase) => ({ label: titleOf(testCase) }), { placeHolder: "Which case?" });
  return picked && { ...subject, cases: [picked.id] };
}

/** The folder of the row, lens or open file; the only folder; or one that the user picks. */
export async function projectFor(given?: { project?: Project }): Promise<Project | undefined> {
  if (given?.project) return given.project;
  const near = activeProject();
  if (near || projects.all.length === 1) return near ?? projects.all[0];
  if (projects.all.length > 1)
    return pick(projects.all, ({ folder }) => ({ label: folder.name }), { placeHolder: "Which folder?" });
  const open = { "Open Folder": () => execute("vscode.openFolder") };
  return tell("EvalLens keeps test files and results in a folder. Open one first.", "Information", open);
}

/** Those that this file is, or is a part of; by default, the file that the editor shows. */
export function testFilesNear(given?: vscode.Uri): TestFile[] {
  const uri = given instanceof vscode.Uri ? given : vscode.window.activeTextEditor?.document.uri;
  return uri ? projects.using(uri) : [];
}

export function activeProject(): Project | undefined {
  const uri = vscode.window.activeTextEditor?.document.uri;
  if (uri?.scheme !== "file") return undefined;
  return vscode.workspace.getWorkspaceFolder(uri) ? projects.owning(uri) : projects.using(uri)[0]?.project;
}
