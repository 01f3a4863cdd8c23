import { readFileSync, writeFileSync } from "node:fs";
import { getBOMEncoding } from "@exodus/bytes/encoding-lite.js";
import writeFileAtomic from "write-file-atomic";
import { patiently } from "../../core/busy-files.js";
import { applyEdits } from "../../formats/edit/edit-cases.js";
import type { FileEdit } from "./change-cases.js";

/** Makes the edit on disk, in the encoding that the file has and with its byte-order mark. */
export async function writeEdit({ path, before, edit, isNew }: FileEdit): Promise<void> {
  const edited = applyEdits(before, [edit]);
  if (isNew) return writeFileSync(path, edited, { flag: "wx" });
  const encoding = getBOMEncoding(readFileSync(path));
  const bytes = Buffer.from((encoding ? "\uFEFF" : "") + edited, encoding?.startsWith("utf-16") ? "utf16le" : "utf8");
  if (encoding === "utf-16be") bytes.swap16();
  await patiently(() => writeFileAtomic(path, bytes));
}
