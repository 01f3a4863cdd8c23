import { join } from "node:path";
import { parse } from "jsonc-parser";
import type { Check } from "../../core/scorer.js";
import type { Rating } from "../../core/scorers/rating.js";
import type { Files } from "../suite-file.js";
import type { Template } from "../templates/template.js";
import type { Question, Row } from "./question.js";

/** Where a benchmark's rows are, and what is particular to the way that they are asked and scored. */
export interface Benchmark {
  id: string;
  aliases?: string[];
  title: string;
  description: string;
  /** Holds its data, and may hold `templates/` and `results/`. From the root of a Pulze Evals checkout, or absolute. */
  folder: string;
  /** Globs from `folder`. */
  data: string[];
  /** The files that `download` fetches. */
  published: PublishedFile[];
  licence?: string;
  /** Subjects that belong to it and that only the user can supply. */
  unpublished?: string[];
  /** A row's subject. By default its `subject` field, else its file's name. */
  subjectOf?(row: Row, fileSubject: string): string;
  /** What the model is shown beside the question. By default the row's context. Throws a `UsageError`. */
  contextOf?(row: Row): string | undefined;
  /** Every question has a key, so no rater is ever used. */
  unrated?: boolean;
  /** A benchmark of the user's own may take its name. */
  replaceable?: boolean;
  /** Its own `default` template. */
  template?: Template;
  adaptRating?(rating: Rating): Rating;
  /** Checks to record beside the rating. */
  extraChecks?(question: Question): Check[];
}

export interface PublishedFile {
  subject: string;
  /** From the root of a Pulze Evals checkout, and so of a mirror. */
  path: string;
  url: string;
  sha256: string;
}

export const MANIFEST = "benchmark.json";

/** The files of a benchmark's `data` folder, in any format that a test file may have. */
export const DATA_FILES = "data/*.*";

/** A folder with `benchmark.json` and `data`. It is listed even if its manifest is broken, which a run then reports. */
export function folderBenchmark(id: string, folder: string, files: Files): Benchmark {
  let manifest: Record<string, unknown> = {};
  try {
    manifest = parse(files.read(join(folder, MANIFEST))) ?? {};
  } catch {}
  const text = (value: unknown) => (typeof value === "string" ? value : undefined);
  const [title = id, description = "", licence] = [manifest.name, manifest.description, manifest.license].map(text);
  return { id, title, description, licence, folder, data: [DATA_FILES], published: [] };
}
