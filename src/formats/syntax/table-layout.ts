import { meaningOf } from "../native/key-names.js";
import { type Row, rowsOf } from "./table-rows.js";

/** Which character parts the cells, and on which line the header is. Both are told by the column names that we know. */
export function findLayout(text: string, tabs: boolean): { delimiter: string; headerLine: number } {
  const start = text.slice(0, 16_384);
  const [, declared] = /^"?sep=([,;|\t])"?[,;\t]*\n/i.exec(start) ?? [];
  const delimiters = declared ? [declared] : tabs ? ["\t", ",", ";"] : [",", ";", "\t", "|"];
  const layouts = delimiters.map((delimiter, rank) => {
    const rows = rowsOf(start, delimiter, 100).rows.map(sketch);
    const filled = rows.filter(({ line, width }) => width > 0 && !(declared && line === 0)).slice(0, 12);
    const { line = 0, known = 0, width = 0 } = headerAmong(filled, rank === 0) ?? {};
    const agreeing = width > 1 ? filled.filter((row) => row.width === width).length : 0;
    return { delimiter, headerLine: line, known, agreeing };
  });
  return layouts.sort((a, b) => b.known - a.known || b.agreeing - a.agreeing)[0] as (typeof layouts)[number];
}

interface Sketch {
  line: number;
  /** The cells that are not empty. */
  width: number;
  /** The cells that are names of ours or, with two underscores, of promptfoo's. */
  known: number;
  hasPrompt: boolean;
}

function sketch({ cells, line }: Row): Sketch {
  const filled = cells.map((cell) => cell.trim()).filter(Boolean);
  const known = filled.filter(
    (cell) => cell.startsWith("__") || (cell.length < 40 && meaningOf(cell).kind !== "other"),
  );
  const hasPrompt = known.some((cell) => meaningOf(cell).name === "prompt");
  return { line, width: filled.length, known: known.length, hasPrompt };
}

/** Only a title may be passed over: rows of one cell or, above a header that is beyond doubt, any rows. */
function headerAmong(rows: Sketch[], usualDelimiter: boolean): Sketch | undefined {
  let [header] = rows;
  for (const [at, row] of rows.entries()) {
    if (!header) break;
    const underTitle = rows.slice(0, at).every(({ width }) => width === 1);
    const plausible = row.hasPrompt ? underTitle || row.known > 1 : underTitle && row.width > 1;
    // A table of variables has no name that we know, and shows its header by being split from there on.
    const splitFromHere = at + 1 < rows.length && rows.slice(at).every(({ width }) => width > 1);
    const better =
      row.known > header.known || (usualDelimiter && header.known === 0 && header.width === 1 && splitFromHere);
    if (plausible && better) header = row;
  }
  return header;
}
