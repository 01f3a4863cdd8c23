import { asText } from "../../core/loose-json.js";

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
