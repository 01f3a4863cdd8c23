import type { Attachment } from "../core/attachment.js";
import type { List } from "../core/lazy-list.js";
import type { Problem, Span } from "../core/problem.js";
import type { ScoreContext } from "../core/scorer.js";
import type { Case, ModelParams } from "../core/suite.js";
import type { TargetSpec } from "../core/target-spec.js";
import type { Path, RowSpan } from "./syntax/document.js";

/** A test file, whatever its format. Reading one never throws and never runs the user's code. */
export interface SuiteFile<Cases = FileCase[]> {
  /** Absolute, like every path here. */
  path: string;
  name?: string;
  description?: string;
  settings: FileSettings;
  /** One per prompt, each with the same case ids in the same order. There is always at least one. */
  variants: Variant<Cases>[];
  /** How the keys of its cases were taken. Where that is in doubt, this is the likely way, and a problem says so. */
  mapping?: Mapping;
  problems: FileProblem[];
  /** Every other file that was read: the suite changes when one of them does. */
  dependencies: string[];
}

export type StreamedSuiteFile = SuiteFile<List<FileCase>>;

export interface Mapping {
  /** Every key or column that the cases have, in the file's order. A key inside an object is `outer.inner`. */
  columns: string[];
  /** The columns by what they are for: a key of a case, such as `prompt` or `choices`, or a criterion. */
  roles: Record<string, string[]>;
  /** All this as a sentence or two. Absent where every key has one of our own names. */
  description?: string;
}

export interface FileProblem extends Problem {
  /** It is settled by saying what the columns are for, under `columns` in a test file. */
  aboutColumns?: boolean;
  fixes?: Fix[];
}

/** A way to mend a problem: edits of the text, or keys to set in a case, which are made edits only when they are wanted. */
export type Fix = TextFix | { title: string; file: string; change: { at: Path; set: [keys: Path, value: unknown][] } };

export interface TextFix {
  title: string;
  edits: (Span & { text: string })[];
}

export interface FileSettings {
  targets?: TargetSpec[];
  baseUrl?: string;
  rater?: string;
  embeddingModel?: string;
  /** For every model of the file; a case's own `params` win over these. */
  params?: ModelParams;
  repeat?: number;
  concurrency?: number;
  gate?: { min_pass?: number; max_cost_rise?: number; max_latency_rise?: number };
}

export interface Variant<Cases = FileCase[]> {
  /** `default` where the file has no list of prompts. */
  label: string;
  cases: Cases;
  /** For formats whose templates can run code: the cases as they are sent. Called only to run or preview. */
  prepare?(cases: FileCase[], host: PrepareHost): Promise<Case[]>;
}

export interface PrepareHost extends Pick<ScoreContext, "runScript"> {
  /** The value of an environment or `.env` variable. */
  variable(name: string): string | undefined;
}

export interface FileCase extends Case {
  /** Where the case is written, which may be a file that the suite takes its cases from. */
  span: RowSpan;
  /** The file of `span`, without the cost of finding the line. */
  writtenIn: string;
  /** Where the check of this name is written. */
  spanOfCheck(name: string): Span | undefined;
  /** The prompt files and scripts that this case uses. */
  files: string[];
}

/** How formats reach the disk, so that the editor can put unsaved text in its place. */
export interface Files {
  /** Throws a `UsageError` for a file that is missing, too large or not text. */
  read(path: string): string;
  /** For a file that would take too much memory as text, its bytes in UTF-8. Throws as `read` does. */
  readLarge?(path: string): Uint8Array | undefined;
  /** For a file that is not text. Throws as `read` does. */
  readBytes?(path: string): Uint8Array;
  /** Reads only its header. Throws a `UsageError` for a file that cannot be attached. */
  attachment?(path: string): Attachment;
  exists(path: string): boolean;
  /** Sorted absolute paths. */
  glob(pattern: string, directory: string): string[];
}

/** What a format makes of a document. */
export type SuiteContent = Omit<StreamedSuiteFile, "path" | "problems" | "dependencies">;

export const NO_CONTENT: SuiteContent = { settings: {}, variants: [{ label: "default", cases: [] }] };
