import { resolve } from "node:path";
import type { Attachment } from "../core/attachment.js";
import { messageOf, UsageError } from "../core/errors.js";
import { hashOf } from "../core/hash.js";
import { type Problem, ProblemsError, problemAt } from "../core/problem.js";
import { formatCount } from "../core/wording.js";
import { attachmentNamed } from "./attachments/open-attachment.js";
import type { FileProblem, Files } from "./suite-file.js";
import {
  type Document,
  directoryOf,
  type Fault,
  LIMITS,
  lineStarts,
  type Place,
  type RowSpan,
  unreadable,
  withoutScheme,
} from "./syntax/document.js";
import { type ChunkReader, syntaxOf, type TextSyntax } from "./syntax/syntaxes.js";

/** One pass over a test file and the files that it names: each is read once, and all problems end up here. */
export class Reading {
  readonly problems: FileProblem[] = [];
  readonly dependencies = new Set<string>();
  private readonly hashes = new Map<string, string>();
  private readonly texts = new Map<string, string>();
  private readonly attachments = new Map<string, Attachment>();
  private readonly documents = new Map<string, Promise<Document>>();
  private readonly found = new Set<string>();
  private readonly reported = new Set<string>();
  private overflow?: FileProblem;

  constructor(private readonly files: Files) {}

  report(fault: Fault, caseId?: string): void {
    const { document, path, part, message, severity = "error", shared, aboutColumns, fixes } = fault;
    const key = `${document.file}\n${message}\n${shared ? "" : `${caseId}\n${path.join("\n")}`}`;
    if (this.reported.has(key)) return;
    if (this.isFull) {
      // The one line that stands for the rest must stop the run if any of them would.
      const more = `There are more problems from here on; only the first ${formatCount(LIMITS.problems)} are shown.`;
      if (!this.overflow) {
        this.overflow = { ...document.locate(path, part), severity, message: more };
        this.problems.push(this.overflow);
      }
      if (severity === "error") this.overflow.severity = severity;
      return;
    }
    this.reported.add(key);
    const span = document.locate(path, part);
    const about = shared || caseId === undefined ? {} : { caseId };
    this.problems.push(
      namingRow({
        ...span,
        severity,
        message,
        ...about,
        ...(aboutColumns && { aboutColumns }),
        ...(fixes && { fixes }),
      }),
    );
  }

  /** The absolute path of a file that is named at this place. Throws a `UsageError` when there is none. */
  resolve(name: string, from: Place): string {
    const path = resolve(directoryOf(from), withoutScheme(name));
    if (!this.found.has(path)) {
      // A missing file is a dependency too: the problem goes away when it is created.
      this.dependencies.add(path);
      if (!this.files.exists(path)) throw new UsageError(`There is no file ${withoutScheme(name)}.`);
      this.found.add(path);
    }
    return path;
  }

  /** The files that a path or glob names. Throws a `UsageError` when there are none. */
  expand(name: string, from: Place): string[] {
    const pattern = withoutScheme(name);
    const literal = !/[*?{[]/.test(pattern) || this.files.exists(resolve(directoryOf(from), pattern));
    if (literal) return [this.resolve(name, from)];
    const paths = this.files.glob(pattern, directoryOf(from)).filter((path) => path !== from.document.file);
    if (paths.length === 0) throw new UsageError(`No file matches ${pattern}.`);
    for (const path of paths) this.dependencies.add(path);
    return paths;
  }

  /** With Unix line ends, so that a checkout on Windows sends the same prompt. Throws a `UsageError`. */
  text(path: string): string {
    const text = this.texts.get(path) ?? this.read(path).replaceAll("\r\n", "\n");
    this.texts.set(path, text);
    return text;
  }

  hash(path: string): string {
    const hash = this.hashes.get(path) ?? hashOf(this.text(path));
    this.hashes.set(path, hash);
    return hash;
  }

  /** The image or PDF that is named at this place, by a path or as a data URL. Throws a `UsageError`. */
  attachment(name: string, from: Place): Attachment {
    return attachmentNamed(name, (written) => {
      const path = this.resolve(written, from);
      const attachment = this.attachments.get(path) ?? this.files.attachment?.(path);
      if (!attachment) throw new UsageError(`${path} is not text, and only text can be read here.`);
      this.attachments.set(path, attachment);
      return attachment;
    });
  }

  document(path: string): Promise<Document> {
    if (!this.documents.has(path)) this.documents.set(path, this.parse(path, false));
    return this.documents.get(path) as Promise<Document>;
  }

  /** The whole document or, of a large file of rows, the first of them. */
  firstChunk(path: string): Promise<Document> {
    return this.parse(path, true);
  }

  /** Takes over the problems of a document, or of a later chunk of one. */
  takeProblems(document: Document): Document {
    this.problems.push(...document.problems.slice(0, LIMITS.problems).map(namingRow));
    return document;
  }

  /** No more problems would be shown. */
  get isFull(): boolean {
    return this.problems.length >= LIMITS.problems;
  }

  private async parse(path: string, inChunks: boolean): Promise<Document> {
    try {
      if (/\.(toml|xml)$/i.test(path))
        throw new UsageError("Cases are not read from this format. Save them as JSON, YAML or CSV.");
      const syntax = await syntaxOf(path);
      if ("readBytes" in syntax) return this.takeProblems(await syntax.readBytes(path, this.bytes(path)));
      const bytes = inChunks && "chunkReader" in syntax && this.files.readLarge?.(path);
      if (bytes && !bytes.includes(0)) {
        const buffer = Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length);
        return this.takeProblems(readChunk(buffer, syntax.chunkReader(path)));
      }
      return this.takeProblems(await readDocument(path, this.read(path), syntax));
    } catch (thrown) {
      const problems = thrown instanceof ProblemsError ? thrown.problems : [problemAt(path, messageOf(thrown))];
      return this.takeProblems(unreadable(path, problems));
    }
  }

  private read(path: string): string {
    if (/\.(xlsb?|numbers|ods)$/i.test(path)) throw new UsageError("Save the sheet as .xlsx, and use that file.");
    const text = this.files.read(path).replace(/^\uFEFF/, "");
    if (text.includes("\0")) throw new UsageError(`${path} is not UTF-8 text. Save it as UTF-8.`);
    refuseLfsPointer(text);
    return text;
  }

  private bytes(path: string): Uint8Array {
    const bytes = this.files.readBytes?.(path);
    if (!bytes) throw new UsageError(`${path} is not text, and only text can be read here.`);
    refuseLfsPointer(new TextDecoder().decode(bytes.subarray(0, 100)));
    return bytes;
  }
}

/** A line and a column say little of a file that no text editor shows. */
function namingRow({ row, ...problem }: Problem & RowSpan): Problem {
  return row === undefined ? problem : { ...problem, message: `${row}: ${problem.message}` };
}

function refuseLfsPointer(opening: string): void {
  if (!opening.startsWith("version https://git-lfs.")) return;
  throw new UsageError('This is a Git LFS pointer, not the data itself. Fetch the data with "git lfs pull".');
}

/** The whole of a file. Throws a `ProblemsError` for a fence with other text around it. */
async function readDocument(file: string, saved: string, syntax: TextSyntax): Promise<Document> {
  const text = withoutFence(file, saved.replace(/\r(?!\n)/g, "\n"));
  if ("read" in syntax) return syntax.read(file, text);
  return syntax.chunkReader(file)({ text, linesBefore: 0, rowsBefore: 0, isLast: true });
}

/**
 * The first rows of a large file, with the way to the `next`. Only the file's bytes are held, which take a tenth of
 * the memory of its cases, and which no later edit of the file can reach.
 */
function readChunk(bytes: Buffer, read: ChunkReader, from = { offset: 0, lines: 0, rows: 0 }): Document {
  for (let size = CHUNK_BYTES; ; size *= 8) {
    const end = endOfLine(bytes, from.offset + size);
    const text = bytes.toString("utf8", from.offset, end);
    const isLast = end === bytes.length;
    const { rest = "", ...chunk } = read({ text, linesBefore: from.lines, rowsBefore: from.rows, isLast });
    if (!Array.isArray(chunk.data)) return chunk;
    // A closure made here would keep this chunk's text alive for as long as it can be read again.
    const again = readChunk.bind(undefined, bytes, read, from);
    if (isLast) return { ...chunk, again };
    if (rest.length === text.length) continue;
    const lines = from.lines + lineStarts(text).length - lineStarts(rest).length;
    const after = { offset: end - Buffer.byteLength(rest), lines, rows: from.rows + chunk.data.length };
    return { ...chunk, again, next: readChunk.bind(undefined, bytes, read, after) };
  }
}

function endOfLine(bytes: Buffer, from: number): number {
  for (let at = from; at < bytes.length; at++) {
    if (bytes[at] === LF || (bytes[at] === CR && bytes[at + 1] !== LF)) return at + 1;
  }
  return bytes.length;
}

const [LF, CR] = [10, 13];

/** Small enough that a chunk's rows are garbage before the collector takes them for long-lived. */
const CHUNK_BYTES = 64 * 1024;

/**
 * What was pasted from a chat or a README, with the lines of its fence left empty so that positions stay true. Throws a
 * `ProblemsError` where there are words outside the fence, which could as well be a title or more cases.
 */
export function withoutFence(file: string, text: string): string {
  const [opening, before = "", fence = ""] = OPENING.exec(text.slice(0, 2000)) ?? [];
  if (opening === undefined) return text;
  const inner = text.slice(opening.length);
  const closing = [...inner.matchAll(new RegExp(`^${fence}+[ \\t]*$`, "gm"))].at(-1);
  const after = closing ? inner.slice(closing.index + closing[0].length) : "";
  if (`${before}${after}`.trim() === "") return before + inner.slice(0, closing?.index);
  const message = `This is a Markdown code block with text around it. Keep only what is between the ${fence} lines.`;
  throw new ProblemsError([problemAt(file, message, before.split("\n").length)]);
}

/** After a quote or a bracket, a fence is more likely part of a prompt. */
const OPENING = /^((?:[^"[{\n]*\n){0,8}?)(`{3,}|~{3,})[\w ]*(?=\r?\n)/;
