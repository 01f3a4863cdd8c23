import { cpSync } from "node:fs";
import { join } from "node:path";
import { openWorkspace, type WorkspaceOptions } from "../../src/workspace/workspace.js";
import type { MockRequest } from "./mock-server.js";
import { DATA } from "./paths.js";
import { type FolderContent, tempFolder } from "./temp-folder.js";

export const CHECKOUT = join(DATA, "pulze-evals");

export const jsonl = (...rows: object[]) => rows.map((row) => `${JSON.stringify(row)}\n`).join("");

/** A workspace of these files that none of this machine's settings reach. */
export function workspaceWith(files: FolderContent, flags: WorkspaceOptions["flags"] = {}) {
  return openWorkspace({ root: tempFolder(files), env: {}, flags });
}

export function copyOfCheckout(): string {
  const root = tempFolder();
  cpSync(CHECKOUT, root, { recursive: true });
  return root;
}

/** A rater's reply that gives this grade for every dimension that it is asked for; nothing for any other request. */
export function gradeAll({ body }: MockRequest, grade: number): string | undefined {
  const asked = [...(body.messages?.[0]?.content ?? "").matchAll(/^- "(\w+)" \(number\)/gm)];
  if (asked.length === 0) return undefined;
  return JSON.stringify({ reasoning: "As seen.", ...Object.fromEntries(asked.map(([, name]) => [name, grade])) });
}
