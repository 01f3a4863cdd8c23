import { getBOMEncoding } from "@exodus/bytes/encoding-lite.js";
import { ProblemsError, problemAt } from "../core/problem.js";

/** UTF-8, or UTF-16 with its byte-order mark. Anything else is refused, since a guess could garble a prompt. */
export function decodeText(bytes: Uint8Array, file: string): string {
  try {
    return new TextDecoder(getBOMEncoding(bytes) ?? "utf-8", { fatal: true }).decode(bytes);
  } catch {
    const advice = 'Save it as UTF-8 (Excel: "CSV UTF-8"; VS Code: "Reopen with Encoding", then "Save with Encoding").';
    throw new ProblemsError([problemAt(file, `This file is not UTF-8 text. ${advice}`)]);
  }
}
