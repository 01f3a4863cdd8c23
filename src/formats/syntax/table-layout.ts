import { roleOfName } from "../columns/column-names.js";
import { type Row, rowsOf } from "./table-rows.js";

export interface TableStart {
  /** The line of the header or, in a table that has none, of the first row. */
  line: number;
  isData: boolean;
  hasPrompt: boolean;
  /** The cells of that row that are not empty. */
  width: number;
  /** Those that are names of ours or, with two underscores, of promptfoo's. */
  known: number;
}

/** Which character parts the cells, and where the table starts. Both are told by the column names that we know. */
export function findLayout(text: string, tabs: boolean): TableStart & { delimiter: string } {
  const opening = text.slice(0, 16_384);
  const [, declared] = /^"?sep=([,;|\t])"?[,;\t]*\n/i.exec(opening) ?? [];
  const delimiters = declared ? [declared] : tabs ? ["\t", ",", ";"] : [",", ";", "\t", "|"];
  const layouts = delimiters.map((delimiter, rank) => {
    const rows = rowsOf(opening, delimiter, SAMPLE).rows.filter(({ line }) => !(declared && line === 0));
    const start = findStart(rows, rank === 0);
    const widths = rows.map(filledCells).flatMap(({ length }) => length || []);
    const agreeing = start.width > 1 ? widths.slice(0, NEAR_TOP).filter((width) => width === start.width).length : 0;
    return { ...start, delimiter, agreeing, named: start.isData ? Number(start.width > 1) : start.known };
  });
  return layouts.sort((a, b) => b.named - a.named || b.agreeing - a.agreeing)[0] as (typeof layouts)[number];
}

/** `isSplitRight` says that the cells are known to be parted as their writer meant. */
export function findStart(rows: Row[], isSplitRight: boolean): TableStart {
  const filled = rows.filter((row) => filledCells(row).length > 0).slice(0, SAMPLE);
  const starts = filled.slice(0, NEAR_TOP).map((row, at) => startAt(row, filled.slice(at + 1)));
  const [first = { line: 0, isData: false, hasPrompt: false, width: 0, known: 0 }] = starts;
  const header = headerAmong(starts, isSplitRight) ?? first;
  if (!first.isData || (first.width === 1 && header.width > 1)) return header;
  // An option of a later question may happen to be a word such as "input".
  const rival = filled.filter(({ line }) => line === header.line);
  return header.hasPrompt && !isLikeRowsBelow(filled[0] as Row, rival) ? header : first;
}

const SAMPLE = 100;
const NEAR_TOP = 12;

const filledCells = ({ cells }: Row) => cells.map((cell) => cell.trim()).filter(Boolean);

function startAt(row: Row, below: Row[]): TableStart {
  const filled = filledCells(row);
  // A single letter is as often an answer as the name of an option.
  const roles = filled.map((cell) => (cell.length > 1 && cell.length < 40 ? roleOfName(cell) : undefined));
  const named = filled.filter((cell, at) => cell.startsWith("__") || roles[at]).length;
  const isData = filled.some(named > 0 ? isSentence : isPhrase) && isLikeRowsBelow(row, below);
  const hasPrompt = !isData && roles.includes("prompt");
  return { line: row.line, isData, hasPrompt, width: filled.length, known: isData ? 0 : named };
}

/** Only a title may be passed over: rows of one cell or, above a header that is beyond doubt, any rows. */
function headerAmong(rows: TableStart[], isSplitRight: boolean): TableStart | undefined {
  let [header] = rows;
  for (const [at, row] of rows.entries()) {
    if (!header) break;
    const underTitle = rows.slice(0, at).every(({ width }) => width === 1);
    const plausible = row.hasPrompt ? underTitle || row.known > 1 : underTitle && row.width > 1;
    // A table of variables has no name that we know, and shows its header by being split from there on.
    const splitFromHere = at + 1 < rows.length && rows.slice(at).every(({ width }) => width > 1);
    const endsTitle = header.width === 1 && splitFromHere && (isSplitRight || row.known > 0);
    if (plausible && (row.known > header.known || (endsTitle && row.known === header.known))) header = row;
  }
  return header;
}

/** A header differs from its columns. Data has a number over numbers, a letter over letters, or a label that recurs. */
function isLikeRowsBelow({ cells }: Row, below: Row[]): boolean {
  const others = below.filter((row) => row.cells.join() !== cells.join());
  return cells.some((written, at) => {
    const cell = written.trim();
    const column = others.flatMap((row) => row.cells[at]?.trim() || []);
    const kind = KINDS.find((pattern) => pattern.test(cell));
    if (kind) return column.filter((other) => kind.test(other)).length * 2 > column.length;
    return column.includes(cell) && new Set(column).size * 2 <= column.length;
  });
}

const QUESTION = /[?？؟]$/;
const KINDS = [/^[-+]?\p{Sc}?\d[\d., ]*%?$/u, /^\(?[A-Ja-j]\)?$/, QUESTION];

/** Scripts that put no space between words take about two characters for one. */
const wordsIn = (cell: string) =>
  cell.split(/\s+/).length + (cell.match(/[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Thai}]/gu)?.length ?? 0) / 2;

const isPhrase = (cell: string) => wordsIn(cell) >= 4 || QUESTION.test(cell);
const isSentence = (cell: string) => wordsIn(cell) >= (QUESTION.test(cell) ? 3 : 7);
