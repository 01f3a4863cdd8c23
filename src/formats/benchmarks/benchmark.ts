import type { Check } from "../../core/scorer.js";
import type { Rating } from "../../core/scorers/rating.js";
import type { Template } from "../templates/template.js";
import type { Question } from "./question.js";

export type Row = Record<string, unknown>;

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

const PULZE_COMMIT = "https://raw.githubusercontent.com/pulzeai-oss/evals/6bf00f506aab8eb11b567162808e8de027b66412";

/** One file of Pulze's repository for each subject, named by a common prefix and the subject. */
export function pulzeFiles(prefix: string, checksums: Record<string, string>): PublishedFile[] {
  return Object.entries(checksums).map(([subject, sha256]) => {
    const path = `${prefix}${subject}.jsonl`;
    return { subject, path, url: `${PULZE_COMMIT}/${path}`, sha256 };
  });
}
