import { isUtf8 } from "node:buffer";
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

/** The same text as UTF-8 with no byte-order mark, and with no copy where it is that already. */
export function utf8Bytes(bytes: Buffer, file: string): Buffer {
  return isUtf8(bytes) ? bytes.subarray(getBOMEncoding(bytes) ? 3 : 0) : Buffer.from(decodeText(bytes, file));
}
