import { extname } from "node:path";
import type { Document } from "./document.js";
import { readJson } from "./json.js";
import { readJsonLines } from "./json-lines.js";
import { readTable } from "./table.js";
import { readYaml } from "./yaml.js";

type Syntax = (file: string, text: string) => Document | Promise<Document>;

const SYNTAXES: Record<string, Syntax> = {
  ".json": readJson,
  ".jsonl": readJsonLines,
  ".ndjson": readJsonLines,
  ".yaml": readYaml,
  ".yml": readYaml,
  ".csv": readTable,
  ".tsv": readTable,
};

/** A file's ending gives its syntax. One with no known ending is read as JSON, as ModelArena would. */
export async function readDocument(file: string, text: string): Promise<Document> {
  return (SYNTAXES[extname(file).toLowerCase()] ?? readJson)(file, text);
}
