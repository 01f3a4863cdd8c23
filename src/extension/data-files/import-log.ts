import vscode = require("vscode");

import { basename } from "node:path";
import { describeImport } from "../../core/imported.js";
import { plural } from "../../core/wording.js";
import { activeProject } from "../commands/subject.js";
import { log } from "../lifetime.js";
import { projects } from "../projects/projects.js";
import { execute, tell, withCancel } from "../prompts.js";
import { clearOfTour } from "../tour.js";
import { pickFile } from "./use-as-test-cases.js";

export async function importLog(given?: vscode.Uri): Promise<unknown> {
  const uri = given instanceof vscode.Uri ? given : await pickFile(TITLE, "Which log?", ENDINGS);
  if (!uri) return;
  const placeHolder = "Copies a varied sample, with secrets, e-mail addresses and phone numbers masked";
  const picked = await vscode.window.showQuickPick(CHOICES, { title: TITLE, placeHolder });
  if (!picked) return;
  if (!picked.limit) return execute("evallens.useAsTestCases", uri);

  // A log from the downloads folder is for the project that is open.
  const outer = vscode.workspace.getWorkspaceFolder(uri) ? undefined : (activeProject() ?? projects.all[0]);
  const { engine, catalog } = outer ?? projects.owning(uri);
  const stop = new AbortController();
  const imported = await withCancel(
    `Reading ${basename(uri.fsPath)}`,
    () => stop.abort(),
    (report) =>
      engine
        .importLog(uri.fsPath, { limit: picked.limit, signal: stop.signal, onProgress: (share) => report("", share) })
        .catch((thrown) => (stop.signal.aborted ? undefined : Promise.reject(thrown))),
  );
  if (!imported) return;
  const file = vscode.Uri.file(imported.file);
  catalog.add(imported.file);
  await vscode.window.showTextDocument(file, { viewColumn: clearOfTour(vscode.ViewColumn.Active), preview: false });
  const said = [`Wrote ${plural(imported.cases, "case")} to ${basename(imported.file)}.`, ...describeImport(imported)];
  log.info(said.join("\n"));
  const hasUnread = imported.unread.length > 0;
  const buttons = { Run: () => execute("evallens.run", file), ...(hasUnread && { "Show Log": () => log.show() }) };
  return tell(said.join(" "), hasUnread ? "Warning" : "Information", buttons);
}

const TITLE = "Import Cases from a Log";
const ENDINGS = ["jsonl", "ndjson", "log", "gz", "csv", "tsv", "xlsx", "parquet", "json"];

const CHOICES: (vscode.QuickPickItem & { limit?: number })[] = [
  ...[100, 25, 500].map((limit) => ({ label: `Up to ${limit} cases`, limit })),
  { label: "Not a log?", kind: vscode.QuickPickItemKind.Separator },
  {
    label: "Use as Test Cases…",
    detail: "For questions with their right answers. Links to every row, and masks nothing",
  },
];
