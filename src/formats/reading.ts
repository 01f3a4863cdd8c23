import { dirname, resolve } from "node:path";
import { messageOf, UsageError } from "../core/errors.js";
import { hashOf } from "../core/hash.js";
import { type Problem, ProblemsError, problemAt } from "../core/problem.js";
import { formatCount } from "../core/wording.js";
import { LIMITS } from "./limits.js";
import type { FileProblem, Files } from "./suite-file.js";
import { type Document, type Place, type RowSpan, unreadable } from "./syntax/document.js";
import { readDocument, readPart } from "./syntax/read-document.js";
import { syntaxOf } from "./syntax/syntaxes.js";

/** A problem before it has a line and column, which cost a scan of the file. */
export interface Fault extends Place {
  part?: "key";
  message: string;
  severity?: Problem["severity"];
  /** It is in a table's header, and so is about every row. */
  shared?: boolean;
  aboutColumns?: boolean;
}

/** One pass over a test file and the files that it names: each is read once, and all problems end up here. */
export class Reading {
  readonly problems: FileProblem[] = [];
  readonly dependencies = new Set<string>();
  private readonly hashes = new Map<string, string>();
  private readonly texts = new Map<string, string>();
  private readonly documents = new Map<string, Promise<Document>>();
  private readonly found = new Set<string>();
  private readonly told = new Set<string>();
  private overflow?: FileProblem;

  constructor(private readonly files: Files) {}

  report(fault: Fault, caseId?: string): void {
    const { document, path, part, message, severity = "error", shared, aboutColumns } = fault;
    const key = `${document.file}\n${message}\n${shared ? "" : `${caseId}\n${path.join("\n")}`}`;
    if (this.told.has(key)) return;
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
    this.told.add(key);
    const span = document.locate(path, part);
    const about = shared || caseId === undefined ? {} : { caseId };
    const problem = namingRow({ ...span, severity, message, ...about });
    this.problems.push({ ...problem, ...(aboutColumns && { aboutColumns }) });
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

  document(path: string): Promise<Document> {
    if (!this.documents.has(path)) this.documents.set(path, this.parse(path, false));
    return this.documents.get(path) as Promise<Document>;
  }

  /** The whole document or, of a large file of rows, the first of them. */
  firstPart(path: string): Promise<Document> {
    return this.parse(path, true);
  }

  /** Takes over the problems of a document, or of a later part of one. */
  noting(document: Document): Document {
    this.problems.push(...document.problems.slice(0, LIMITS.problems).map(namingRow));
    return document;
  }

  /** No more problems would be shown. */
  get isFull(): boolean {
    return this.problems.length >= LIMITS.problems;
  }

  private async parse(path: string, inParts: boolean): Promise<Document> {
    try {
      if (/\.(toml|xml)$/i.test(path))
        throw new UsageError("Cases are not read from this format. Save them as JSON, YAML or CSV.");
      const syntax = await syntaxOf(path);
      if ("readBytes" in syntax) return this.noting(await syntax.readBytes(path, this.bytes(path)));
      const bytes = inParts && "partReader" in syntax && this.files.readLarge?.(path);
      if (bytes && !bytes.includes(0)) {
        const buffer = Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length);
        return this.noting(readPart(buffer, syntax.partReader(path)));
      }
      return this.noting(await readDocument(path, this.read(path), syntax));
    } catch (thrown) {
      const problems = thrown instanceof ProblemsError ? thrown.problems : [problemAt(path, messageOf(thrown))];
      return this.noting(unreadable(path, problems));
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

/** The result of a step that may throw; what it throws becomes a fault at this place. */
export function attempt<Result>(place: Place, faults: Fault[], step: () => Result): Result | undefined {
  try {
    return step();
  } catch (thrown) {
    faults.push({ ...place, message: messageOf(thrown) });
    return undefined;
  }
}

export const isFileLink = (value: unknown): value is `file://${string}` =>
  typeof value === "string" && value.startsWith("file://");

export const withoutScheme = (name: string) => name.replace(/^file:\/\/(\/(?=[A-Za-z]:))?/, "");

export const directoryOf = ({ document }: Place) => dirname(document.file);
