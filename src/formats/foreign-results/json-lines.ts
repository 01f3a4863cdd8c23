import { closeSync, openSync, readSync } from "node:fs";
import { getBOMEncoding } from "@exodus/bytes/encoding-lite.js";
import { messageOf } from "../../core/errors.js";
import { asText } from "../../core/loose-json.js";
import { ProblemsError, problemAt } from "../../core/problem.js";
import { parseJson } from "../syntax/json.js";

/**
 * The lines of a file that are not blank, a comment or a Markdown fence, with their numbers. It holds one chunk at a time, and no open file between
 * chunks, so a slow run neither grows with the file nor locks it.
 */
export function* textLines(path: string, beforeChunk?: () => void): Generator<[text: string, line: number]> {
  const buffer = Buffer.allocUnsafe(CHUNK_BYTES);
  let decoder: InstanceType<typeof TextDecoder> | undefined;
  let rest = "";
  let line = 0;
  for (let position = 0, ended = false; !ended; ) {
    beforeChunk?.();
    const bytes = readChunk(path, buffer, position);
    position += bytes.length;
    ended = bytes.length === 0;
    decoder ??= new TextDecoder(getBOMEncoding(bytes) ?? "utf-8", { fatal: true });
    let lines: string[];
    try {
      lines = decoder.decode(bytes, { stream: !ended }).split("\n");
    } catch {
      throw new ProblemsError([problemAt(path, "This file is not UTF-8 text. Save it as UTF-8.")]);
    }
    lines[0] = rest + lines[0];
    rest = ended ? "" : (lines.pop() as string);
    for (const text of lines) {
      line++;
      if (!/^\s*($|\/\/|```)/.test(text)) yield [text, line];
    }
    if (rest.length > MOST_LINE_MB * 2 ** 20) {
      throw new ProblemsError([problemAt(path, `This line is over the limit of ${MOST_LINE_MB} MB.`, line + 1)]);
    }
  }
}

/** A line's JSON object, with its keys in lower case. */
export function parseRow(text: string): Row {
  let row: unknown;
  try {
    row = JSON.parse(text.trim());
  } catch {
    const { data, flaw } = parseJson(text);
    if (flaw) throw new BadRow(`Each line must be one whole JSON object. ${flaw.message}`);
    row = data;
  }
  if (typeof row !== "object" || row === null || Array.isArray(row)) {
    throw new BadRow("Each line must be one JSON object, with no list around them.");
  }
  if (!/[A-Z]/.test(Object.keys(row).join(""))) return row as Row;
  return Object.fromEntries(Object.entries(row).map(([key, value]) => [key.toLowerCase(), value]));
}

const CHUNK_BYTES = 32 * 1024;
const MOST_LINE_MB = 16;

function readChunk(path: string, buffer: Buffer, position: number): Buffer {
  let file: number | undefined;
  try {
    file = openSync(path, "r");
    return buffer.subarray(0, readSync(file, buffer, 0, buffer.length, position));
  } catch (thrown) {
    throw new ProblemsError([problemAt(path, `This file cannot be read: ${messageOf(thrown)}`)]);
  } finally {
    if (file !== undefined) closeSync(file);
  }
}

/** A line of a JSONL file. */
export type Row = Record<string, unknown>;

/** What is wrong with a row. Whoever reads the file adds the place. */
export class BadRow extends Error {}

/** The first of these fields that holds something. */
export function fieldOf(row: Row, names: string[]): unknown {
  for (const name of names) {
    const value = row[name];
    if (value !== undefined && value !== null && value !== "") return value;
  }
  return undefined;
}

/** Likewise, as text. */
export function textOf(row: Row, ...names: string[]): string | undefined {
  const value = fieldOf(row, names);
  return value === undefined ? undefined : asText(value);
}
