import { createReadStream } from "node:fs";
import { pipeline } from "node:stream";
import { createGunzip } from "node:zlib";
import { getBOMEncoding } from "@exodus/bytes/encoding-lite.js";
import { UsageError } from "../../core/errors.js";
import { isContainer, jsonIn } from "../../core/loose-json.js";
import { ProblemsError } from "../../core/problem.js";
import { findCases } from "../columns/find-cases.js";
import { Reading } from "../reading.js";
import type { Files } from "../suite-file.js";
import { type Document, entryOf, isError, lineStarts, spanOf } from "../syntax/document.js";
import { tableReader } from "../syntax/table.js";

/** A value of a log, or why there is none on its line. */
export interface LogRecord {
  line: number;
  data?: unknown;
  flaw?: string;
  /** Counts the lists that opened before it, which tells one conversation's messages from the next one's. */
  list?: number;
}

/** Gives `take` each record in turn. JSON and text tables are streamed, and a broken line costs only itself. */
export async function readRecords(path: string, files: Files, take: Take, watch: Watch = {}): Promise<void> {
  if (/\.(xls[xmb]?|ods|numbers|parquet|ya?ml)$/i.test(path)) {
    const reading = new Reading(files);
    const document = await reading.document(path);
    if (document.data === undefined) throw new ProblemsError(reading.problems);
    for (const { data, place } of findCases(entryOf(document))) take({ data, line: spanOf(place).line });
    return;
  }
  const name = path.replace(/\.gz$/i, "");
  const read = /\.[ct]sv$/i.test(name) ? rowsReader(name, take) : valuesReader(take);
  const file = createReadStream(path, { signal: watch.signal });
  let decoder: InstanceType<typeof TextDecoder> | undefined;
  let [whole, partial, left] = ["", "", 0];
  for await (const bytes of name === path ? file : pipeline(file, createGunzip(), () => {})) {
    decoder ??= new TextDecoder(getBOMEncoding(bytes) ?? "utf-8");
    const text = decoder.decode(bytes, { stream: true });
    const end = text.lastIndexOf("\n") + 1;
    if (end > 0) [whole, partial] = [whole + partial + text.slice(0, end), ""];
    partial += text.slice(end);
    if (whole.length + partial.length > MOST_MB * 2 ** 20) throw new UsageError(TOO_LONG);
    // A row that has not ended is tried again only when its text has doubled.
    if (whole.length <= 2 * left) continue;
    whole = read(whole, false);
    left = whole.length;
    watch.onProgress?.(file.bytesRead);
  }
  read(whole + partial + (decoder?.decode() ?? ""), true);
}

export interface Watch {
  signal?: AbortSignal;
  onProgress?(bytes: number): void;
}

export type Fields = Record<string, unknown>;

type Take = (record: LogRecord) => void;
/** Takes whole lines, and gives back those that it needs again with the next ones. */
type LinesReader = (text: string, isLast: boolean) => string;

const MOST_MB = 256;
const TOO_LONG = `This log has over ${MOST_MB} MB on one line or in one record. Export it as JSON Lines.`;
const NOT_JSON = "It is not JSON, or is cut short.";

function rowsReader(file: string, take: Take): LinesReader {
  const read = tableReader(file);
  let linesBefore = 0;
  const takeRows = ({ data, problems, locate }: Document) => {
    const flaws = new Map(problems.filter(isError).map(({ line, message }) => [line, message]));
    for (const [line, flaw] of flaws) take({ line, flaw });
    for (const [at, row] of (Array.isArray(data) ? data : []).entries()) {
      const { line } = locate([at]);
      if (!flaws.has(line)) take({ line, data: row });
    }
  };
  return (text, isLast) => {
    const { rest = "", ...rows } = read({ text, linesBefore, rowsBefore: 0, isLast: false });
    takeRows(rows);
    linesBefore += lineStarts(text).length - lineStarts(rest).length;
    if (isLast && rest) takeRows(read({ text: rest, linesBefore, rowsBefore: 0, isLast }));
    return rest;
  };
}

/** The outermost objects, whether on a line each, indented, in a list or after a logger's time and level. */
function valuesReader(take: Take): LinesReader {
  let [line, list, depth] = [0, 0, 0];
  let open = { line, text: "", isAtMargin: false };
  const giveUp = () => {
    if (depth > 0) take({ line: open.line, flaw: NOT_JSON });
    depth = 0;
  };
  const readLine = (text: string) => {
    line++;
    const data = text[0] === "{" || (depth === 0 && text[0] === "[") ? jsonIn(text) : undefined;
    if (open.isAtMargin && (data || text === "{")) giveUp();
    if (depth === 0 && data) return take({ line, data });
    let from = depth > 0 ? 0 : undefined;
    for (let at = 0; ; ) {
      const tokens = depth > 0 ? INSIDE : OUTSIDE;
      tokens.lastIndex = at;
      const { 0: token, index = 0 } = tokens.exec(text) ?? {};
      if (!token) break;
      at = tokens.lastIndex;
      if (token === "[") list++;
      if (token === "{" && depth++ === 0) [from, open] = [index, { line, text: "", isAtMargin: index === 0 }];
      if (token !== "}" || --depth > 0) continue;
      const value = dataIn(open.text + text.slice(from, at));
      take(value ? { line: open.line, data: value, list } : { line: open.line, flaw: NOT_JSON });
    }
    if (from === undefined && /^(?!\s*(\/\/|```)).*[^\s[\],]/.test(text)) take({ line, flaw: NOT_JSON });
    if (depth === 0) return;
    open.text += `${text.slice(from)}\n`;
    if (open.text.length > MOST_MB * 2 ** 20) throw new UsageError(TOO_LONG);
    if (open.line === line && !/[{[,]$/.test(text.trimEnd())) giveUp();
  };
  return (text, isLast) => {
    for (const each of text.replace(/\r?\n$/, "").split(/\r\n?|\n/)) readLine(each);
    if (isLast) giveUp();
    return "";
  };
}

const TEXT = ['"', "'", "`"].map((mark) => `${mark}[^${mark}\\\\]*(?:\\\\.[^${mark}\\\\]*)*${mark}`).join("|");
const OUTSIDE = /[{[]/g;
const INSIDE = new RegExp(`${TEXT}|[{}]`, "g");

/** An object or a list as JSON, or as Node's console and Python print it. */
export function dataIn(text: string): Fields | undefined {
  if (!/^\s*[{[]/.test(text)) return undefined;
  const data = jsonIn(text) ?? jsonIn(text.replace(PRINTED, asJson).replaceAll('"\0"', ""));
  return isContainer(data) ? data : undefined;
}

const PRINTED = new RegExp(`${TEXT}|\\[(?:Object|Array)\\]|\\s\\+\\s+|,(?=\\s*[}\\]])|\\b[A-Za-z_]\\w*:?`, "g");
const WORDS: Record<string, string> = { True: "true", False: "false", true: "true", false: "false" };

function asJson(token: string): string {
  if (token === ",") return "";
  // Node prints a text of several lines as a sum of them.
  if (token.trim() === "+") return "\0";
  if (/^\w+:$/.test(token)) return `"${token.slice(0, -1)}":`;
  if (!/^["'`]/.test(token)) return WORDS[token] ?? "null";
  const inJson = (found: string) => (found === '"' ? '\\"' : found.replace(/\\(?=['`])/, "").replace("\\x", "\\u00"));
  return `"${token.slice(1, -1).replace(/\\.|"/g, inJson)}"`;
}

/** Logs often hold data as its text. */
export const parsed = (value: unknown) => (typeof value === "string" ? (dataIn(value) ?? value) : value);
