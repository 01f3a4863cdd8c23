import { mkdirSync, mkdtempSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { onTestFinished } from "vitest";

/** Text and bytes are written as they are, anything else as JSON. */
export type FolderContent = Record<string, unknown>;

/** A folder with these files, removed when the test ends. */
export function tempFolder(files: FolderContent = {}): string {
  const root = realpathSync(mkdtempSync(join(tmpdir(), "evallens-")));
  onTestFinished(() => rmSync(root, { recursive: true, force: true, maxRetries: 3 }));
  writeFiles(root, files);
  return root;
}

export function writeFiles(root: string, files: FolderContent): void {
  for (const [name, content] of Object.entries(files)) {
    const path = join(root, name);
    mkdirSync(dirname(path), { recursive: true });
    const raw = typeof content === "string" || content instanceof Uint8Array;
    writeFileSync(path, raw ? content : JSON.stringify(content, null, 2));
  }
}
