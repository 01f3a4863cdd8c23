import { mkdirSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";

/** Text and bytes are written as they are, anything else as JSON. */
export type FolderContent = Record<string, unknown>;

export function writeFiles(root: string, files: FolderContent): void {
  for (const [name, content] of Object.entries(files)) {
    const path = join(root, name);
    mkdirSync(dirname(path), { recursive: true });
    const raw = typeof content === "string" || content instanceof Uint8Array;
    writeFileSync(path, raw ? content : JSON.stringify(content, null, 2));
  }
}
