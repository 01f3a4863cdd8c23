import { mkdtempSync, realpathSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { onTestFinished } from "vitest";
import { type FolderContent, writeFiles } from "./write-files.js";

export { type FolderContent, writeFiles };

/** A folder with these files, removed when the test ends. */
export function tempFolder(files: FolderContent = {}): string {
  const root = realpathSync(mkdtempSync(join(tmpdir(), "evallens-")));
  onTestFinished(() => rmSync(root, { recursive: true, force: true, maxRetries: 3 }));
  writeFiles(root, files);
  return root;
}
