import { dirname, resolve } from "node:path";

import vscode = require("vscode");

import { TEST_FILE_PATTERN } from "../../formats/test-file-names.js";
import type { Projects } from "../projects/projects.js";

/** Makes `file://prompts/support.md` open that file. Left alone, the editor takes "prompts" for a host. */
export function registerFileLinks(projects: Projects): vscode.Disposable {
  return vscode.languages.registerDocumentLinkProvider(
    { scheme: "file", pattern: TEST_FILE_PATTERN },
    {
      provideDocumentLinks(document) {
        if (projects.using(document.uri).length === 0) return undefined;
        return [...document.getText().matchAll(REFERENCE)].map(({ 0: written, 1: path = "", index }) => {
          const range = new vscode.Range(document.positionAt(index), document.positionAt(index + written.length));
          return new vscode.DocumentLink(range, vscode.Uri.file(resolve(dirname(document.uri.fsPath), path)));
        });
      },
    },
  );
}

const REFERENCE = /file:\/\/([^\s"',;*#\]}]+?\.\w+)(?=[\s"',;#:\]}]|$)/g;
