import vscode = require("vscode");

import type { ColumnChoice } from "../../formats/suite-file.js";
import { withoutIcons } from "../plain-text.js";
import { rangeOf } from "../positions.js";

/** Settles which column is meant by renaming headers, so that the CLI and the user's colleagues read the table alike. */
export async function pickColumn(choices: ColumnChoice[]): Promise<boolean> {
  const items = choices.map((choice) => ({ label: withoutIcons(choice.label), choice }));
  const options = { title: "Which Column Is Meant?", placeHolder: "The table's header is edited to say so" };
  const picked = await vscode.window.showQuickPick(items, options);
  return picked !== undefined && vscode.workspace.applyEdit(editFor(picked.choice));
}

export function editFor({ edits }: ColumnChoice): vscode.WorkspaceEdit {
  const edit = new vscode.WorkspaceEdit();
  for (const change of edits) edit.replace(vscode.Uri.file(change.file), rangeOf(change), change.text);
  return edit;
}
