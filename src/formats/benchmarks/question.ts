import { hashOf } from "../../core/hash.js";
import { asText } from "../../core/loose-json.js";

/** A benchmark's row, whatever its fields were called. */
export interface Question {
  /** The row's own, which may be missing or repeated. */
  id?: string;
  subject: string;
  /** Without the options. */
  text: string;
  context?: string;
  /** As it is written. */
  answer?: string | string[];
  options?: string[];
}

export const ID_FIELDS = ["id", "question_id", "mmlu_id", "financebench_id", "dataset_item_id"];

/** A row's own id; else one made from its subject and words, so that it survives the rows around it being edited. */
export function plainId({ id, subject, text, options, context }: Question): string {
  return id ?? `${subject}-${hashOf([text, options, context])}`;
}

/** Gives each question that it is called with an id of its own. The first to use an id keeps it. */
export function idIssuer(): (question: Question) => string {
  const taken = new Set<string>();
  const twins = new Map<string, number>();
  return (question) => {
    let id = plainId(question);
    if (taken.has(id)) {
      const base = `${id}-${hashOf([question.subject, question.text, question.options], 6)}`;
      let count = twins.get(base) ?? 1;
      for (id = base; taken.has(id); id = `${base}-${count}`) twins.set(base, ++count);
    }
    taken.add(id);
    return id;
  };
}

/** A line of a benchmark's data or of another tool's results, with its keys in lower case. */
export type Row = Record<string, unknown>;

export function inLowerCase(row: Row): Row {
  if (!/[A-Z]/.test(Object.keys(row).join(""))) return row;
  return Object.fromEntries(Object.entries(row).map(([key, value]) => [key.toLowerCase(), value]));
}

/** The first of these fields that holds something. */
export function fieldOf(row: Row, ...names: string[]): unknown {
  for (const name of names) if ((row[name] ?? "") !== "") return row[name];
  return undefined;
}

/** Likewise, as text. */
export const textOf = (row: Row, ...names: string[]) => asText(fieldOf(row, ...names)) || undefined;
