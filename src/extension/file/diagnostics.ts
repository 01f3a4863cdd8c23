import { basename, dirname } from "node:path";
import type { Span } from "../../core/problem.js";
import { shouldYield, yieldToEventLoop } from "../../core/time-slice.js";
import { isBinaryFile, loadWritingAids, TEST_FILE_PATTERN } from "../../engine/editor-engine.js";
import type { FileProblem, SuiteFile } from "../../formats/suite-file.js";
import type { CatalogEntry } from "../../workspace/catalog/catalog-entry.js";
import { keep } from "../lifetime.js";
import { rangeOf } from "../positions.js";
import { projects } from "../projects/projects.js";
import { debounced, TYPING_PAUSE_MS } from "../throttle.js";
import { placeOf, WHOLE_LINE } from "./failures.js";

import vscode = require("vscode");

type Finding = Omit<FileProblem, "severity"> & { severity: FileProblem["severity"] | "hint" };

/** Problems in test files, the files that they name and rating templates; hints for weak criteria; their fixes. */
export function registerDiagnostics(): void {
  const collection = vscode.languages.createDiagnosticCollection("EvalLens");
  /** By the file that was checked, which is not always the one that a finding is in. */
  const found = new Map<string, Finding[]>();
  const published = new Map<string, string>();
  const findingsIn = (path: string) => [...found.values()].flat().filter(({ file }) => file === path);

  const publish = (path: string) => {
    const uri = vscode.Uri.file(path);
    const shown = withoutRepeats(findingsIn(path), uri);
    const signature = JSON.stringify(shown);
    if (signature === (published.get(path) ?? "[]")) return;
    published.set(path, signature);
    collection.set(uri, shown.map(toDiagnostic));
  };
  const report = (checked: string, findings: Finding[]) => {
    const touched = new Set([...(found.get(checked) ?? []), ...findings].map(({ file }) => file));
    found.set(checked, findings);
    for (const path of touched) publish(path);
  };

  const waiting = new Set<CatalogEntry>();
  const outdated = new WeakSet<CatalogEntry>();
  const isOpen = (entry: CatalogEntry) => projects.visible.includes(entry);
  const checkWaiting = debounced(async () => {
    for (const entry of waiting) {
      waiting.delete(entry);
      if (!entry.lastRead && !isOpen(entry)) continue;
      const file = await entry.read();
      const isCurrent = () => !waiting.has(entry) && projects.testFiles.some((known) => known.entry === entry);
      const problems = file.problems.map((problem) => whereItShows(problem, entry.path));
      if (!isCurrent()) continue;
      outdated.delete(entry);
      report(entry.path, problems);
      const hints = isOpen(entry) ? await hintsFor(file, () => !waiting.has(entry)) : [];
      if (hints.length > 0 && isCurrent()) report(entry.path, [...problems, ...hints]);
    }
  }, TYPING_PAUSE_MS);
  const check = (entry: CatalogEntry) => {
    waiting.add(entry);
    checkWaiting();
  };

  const checkTemplate = async (document: vscode.TextDocument) => {
    if (!inTemplateFolder(document)) return;
    const { templateProblems } = await loadWritingAids();
    const path = document.uri.fsPath;
    report(path, !document.isClosed && (await isTemplate(document)) ? templateProblems(path, document.getText()) : []);
  };
  const checkVisible = () => {
    for (const entry of projects.visible) check(entry);
    for (const { document } of vscode.window.visibleTextEditors) void checkTemplate(document);
  };
  checkVisible();

  const provideCodeActions = async ({ uri }: vscode.TextDocument, range: vscode.Range) => {
    const isOnLine = ({ line, endLine }: Finding) => line <= range.end.line + 1 && endLine > range.start.line;
    const here = findingsIn(uri.fsPath).filter(isOnLine).slice(0, MOST_FIXED);
    // What is known of an older text would put its edits in the wrong places.
    const isCurrent = projects.using(uri).every(({ entry }) => !outdated.has(entry));
    const actions = (await Promise.all((isCurrent ? here : []).map(actionsFor))).flat();
    const command = { title: "Choose the Columns…", command: "evallens.useAsTestCases", arguments: [uri] };
    if (here.some(({ aboutColumns }) => aboutColumns))
      actions.push(Object.assign(quickFix(command.title), { command }));
    return actions.filter(({ title }, at) => actions.findIndex((other) => other.title === title) === at);
  };
  keep(
    collection,
    vscode.languages.registerCodeActionsProvider(
      { scheme: "file", pattern: TEST_FILE_PATTERN },
      { provideCodeActions },
      { providedCodeActionKinds: [vscode.CodeActionKind.QuickFix] },
    ),
    vscode.languages.onDidChangeDiagnostics(({ uris }) => {
      for (const { fsPath } of uris) if (published.has(fsPath)) publish(fsPath);
    }),
    vscode.window.onDidChangeVisibleTextEditors(checkVisible),
    vscode.workspace.onDidChangeTextDocument(({ document }) => checkTemplate(document)),
    vscode.workspace.onDidCloseTextDocument(checkTemplate),
    projects.onDidChangeCatalog(({ kind, entry }) => {
      if (kind === "text") outdated.add(entry);
      if (kind === "removed") report(entry.path, []);
      else if (kind === "added" || kind === "text" || (kind === "read" && !found.has(entry.path))) check(entry);
    }),
  );
}

const MOST_FIXED = 5;

const quickFix = (title: string) => new vscode.CodeAction(title, vscode.CodeActionKind.QuickFix);

async function actionsFor(finding: Finding): Promise<vscode.CodeAction[]> {
  const { fixesOf } = await loadWritingAids();
  const fixes = await fixesOf(finding, async (file) => (await vscode.workspace.openTextDocument(file)).getText());
  return fixes.map(({ title, edits, select }, at) => {
    const edit = new vscode.WorkspaceEdit();
    for (const each of edits) edit.replace(vscode.Uri.file(each.file), rangeOf(each), each.text);
    const where = select && [vscode.Uri.file(select.file), { selection: rangeOf(select) }];
    const command = where && { title, command: "vscode.open", arguments: where };
    return Object.assign(quickFix(title), {
      edit,
      command,
      diagnostics: [toDiagnostic(finding)],
      isPreferred: at === 0,
    });
  });
}

/** A file that is not text has no line to underline, so its problems go to the top of the test file that links to it. */
function whereItShows(problem: FileProblem, testFile: string): FileProblem {
  if (!isBinaryFile(problem.file) || problem.file === testFile) return problem;
  const top = { file: testFile, line: 1, column: 1, endLine: 1, endColumn: WHOLE_LINE };
  return { ...problem, ...top, message: `${basename(problem.file)}: ${problem.message}` };
}

function inTemplateFolder({ uri }: vscode.TextDocument): boolean {
  return uri.scheme === "file" && uri.fsPath.endsWith(".json") && basename(dirname(uri.fsPath)) === "templates";
}

/** Many projects keep other JSON in a folder of that name. */
export async function isTemplate(document: vscode.TextDocument): Promise<boolean> {
  return inTemplateFolder(document) && (await loadWritingAids()).looksLikeTemplate(document.getText());
}

async function hintsFor({ variants, problems }: SuiteFile, isWanted: () => boolean): Promise<Finding[]> {
  const [variant] = variants;
  // Where templates run code, the checks as they are listed are not yet the real ones.
  if (!variant || variant.prepare) return [];
  const { findWeakness } = await loadWritingAids();
  const broken = new Set(problems.map(({ caseId }) => caseId));
  const hints: Finding[] = [];
  for (const testCase of variant.cases) {
    if (shouldYield()) await yieldToEventLoop();
    if (!isWanted() || hints.length === MOST_HINTS) break;
    const message =
      broken.has(testCase.id) || isBinaryFile(testCase.writtenIn) ? undefined : await findWeakness(testCase);
    const span: Span | undefined = message ? placeOf(testCase, testCase.checks?.at(-1)?.name) : undefined;
    if (span && message) hints.push({ ...span, severity: "hint", message });
  }
  return hints;
}

const MOST_HINTS = 200;

/** Two test files may share a broken file of cases, and the JSON or YAML service reports bad syntax by itself. */
function withoutRepeats(findings: Finding[], uri: vscode.Uri): Finding[] {
  const theirs = vscode.languages.getDiagnostics(uri).filter(({ source = "json" }) => /^(jsonc?|yaml)$/i.test(source));
  const seen = new Set<string>();
  return findings.filter(({ line, column, message }) => {
    const key = `${line}:${column}:${message}`;
    if (seen.has(key) || theirs.some(({ range }) => range.start.line === line - 1)) return false;
    return seen.add(key);
  });
}

function toDiagnostic(finding: Finding): vscode.Diagnostic {
  const { Error: error, Warning: warning, Hint: hint } = vscode.DiagnosticSeverity;
  const severity = { error, warning, hint }[finding.severity];
  return Object.assign(new vscode.Diagnostic(rangeOf(finding), finding.message, severity), { source: "EvalLens" });
}
