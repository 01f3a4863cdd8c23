import vscode = require("vscode");

import { withoutLinks } from "./plain-text.js";

/** A notification with no button is cut off after one line, so a longer one gets a button. */
export function tell(message: string, severity: "Information" | "Warning" = "Information"): void {
  void vscode.window[`show${severity}Message`](withoutLinks(message), ...(message.length > ONE_LINE ? ["OK"] : []));
}

const ONE_LINE = 50;
