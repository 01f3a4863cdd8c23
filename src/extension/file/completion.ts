import { basename, dirname, resolve } from "node:path";
import { isTestFile, loadWritingAids, TEST_FILE_PATTERN } from "../../engine/editor-engine.js";
import { keep } from "../lifetime.js";
import { projects } from "../projects/projects.js";
import { isTemplate } from "./diagnostics.js";

import vscode = require("vscode");

/** Completion, snippets and hover help where the manifest's `jsonValidation` does not reach: YAML, JSONL, templates. */
export function registerCompletion(): void {
  const selector = ["json", "jsonc", "jsonl", "yaml"].map((language) => ({ scheme: "file", language }));
  keep(
    vscode.languages.registerCompletionItemProvider(selector, { provideCompletionItems }, '"'),
    vscode.languages.registerHoverProvider(selector, { provideHover }),
  );
}

async function provideHover(document: vscode.TextDocument, position: vscode.Position) {
  const description = (await placeAt(document, position))?.description;
  if (!description) return undefined;
  return new vscode.Hover(new vscode.MarkdownString().appendText(description).value.replaceAll("&nbsp;", " "));
}

async function placeAt(document: vscode.TextDocument, position: vscode.Position) {
  const { languageId: syntax, uri } = document;
  const path = uri.fsPath;
  const isOwn = projects.using(uri).some(({ entry }) => entry.path === path);
  const servedByManifest = syntax.startsWith("json") && syntax !== "jsonl" && isTestFile(path);
  if (servedByManifest || basename(path).startsWith("promptfooconfig.")) return undefined;
  if (!isOwn && !(await isTemplate(document))) return undefined;
  const cursor = { line: position.line, column: position.character, offset: document.offsetAt(position) };
  const { helpAt } = await loadWritingAids();
  return helpAt(isOwn ? "test-file" : "template", { text: document.getText(), syntax, ...cursor });
}

async function provideCompletionItems(document: vscode.TextDocument, position: vscode.Position) {
  const completions = (await placeAt(document, position))?.completions();
  return completions?.map(({ label, kind, description, text, from, to, filter, commaAt }) =>
    Object.assign(new vscode.CompletionItem(label, vscode.CompletionItemKind[kind]), {
      insertText: new vscode.SnippetString(text),
      keepWhitespace: true,
      range: new vscode.Range(position.line, from, position.line, to),
      filterText: filter,
      documentation: description,
      additionalTextEdits: commaAt === undefined ? [] : [vscode.TextEdit.insert(document.positionAt(commaAt), ",")],
    }),
  );
}

/** Makes `file://prompts/support.md` open that file. Left alone, the editor takes "prompts" for a host. */
export function registerFileLinks(): void {
  const selector = { scheme: "file", pattern: TEST_FILE_PATTERN };
  keep(vscode.languages.registerDocumentLinkProvider(selector, { provideDocumentLinks }));
}

function provideDocumentLinks(document: vscode.TextDocument) {
  if (projects.using(document.uri).length === 0) return undefined;
  return [...document.getText().matchAll(REFERENCE)].map(({ 0: written, 1: path = "", index }) => {
    const range = new vscode.Range(document.positionAt(index), document.positionAt(index + written.length));
    return new vscode.DocumentLink(range, vscode.Uri.file(resolve(dirname(document.uri.fsPath), path)));
  });
}

const REFERENCE = /file:\/\/((?:(?!file:)[^\r\n\t"',;*#\]}])+?\.\w+)(?=[\s"',;#:\]}]|$)/g;
