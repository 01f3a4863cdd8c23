import { randomUUID } from "node:crypto";
import * as vscode from "vscode";

/** The page may run the viewer's script and nothing else, and can reach no network. */
export function pageFor(webview: vscode.Webview, dist: vscode.Uri): string {
  const nonce = randomUUID();
  const asset = (file: string) => webview.asWebviewUri(vscode.Uri.joinPath(dist, file));
  return `<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src ${webview.cspSource}; script-src 'nonce-${nonce}'">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>EvalLens</title>
<link rel="stylesheet" href="${asset("viewer.css")}">
</head>
<body><div id="app"></div><script nonce="${nonce}" src="${asset("viewer.js")}"></script></body>
</html>`;
}
