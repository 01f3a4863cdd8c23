import { createReadStream } from "node:fs";

export interface Line {
  bytes: Buffer;
  /** Of its first byte in the file. */
  offset: number;
}

/** A file's lines, a chunk's worth at a time. Byte offsets let a row be found again without being held. */
export async function* readLines(path: string): AsyncGenerator<Line[]> {
  let rest: Buffer = Buffer.alloc(0);
  let offset = 0;
  for await (const chunk of createReadStream(path, { highWaterMark: 256 * 1024 })) {
    const bytes = rest.length > 0 ? Buffer.concat([rest, chunk]) : (chunk as Buffer);
    const lines: Line[] = [];
    let start = 0;
    for (let end = bytes.indexOf(NEWLINE); end !== -1; end = bytes.indexOf(NEWLINE, start)) {
      if (end > start) lines.push({ bytes: bytes.subarray(start, end), offset: offset + start });
      start = end + 1;
    }
    rest = bytes.subarray(start);
    offset += start;
    yield lines;
  }
  if (rest.length > 0) yield [{ bytes: rest, offset }];
}

export const NEWLINE = 0x0a;
