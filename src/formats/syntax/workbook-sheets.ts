import { strFromU8, strToU8, unzipSync, zipSync } from "fflate";
import readExcelFile from "read-excel-file/universal";
import { messageOf, UsageError } from "../../core/errors.js";
import { LIMITS, TOO_LARGE_UNPACKED, TOO_MANY_CELLS } from "../limits.js";
import type { Row } from "./table-rows.js";
import { cellText, numberFormats, withCellsAsShown } from "./workbook-cells.js";

export interface Sheet {
  name: string;
  isHidden: boolean;
  /** Every row from the first, empty ones too. */
  rows: Row[];
}

/** Every sheet of an .xlsx file, with its cells as text. Throws a `UsageError`. */
export async function sheetsIn(bytes: Uint8Array): Promise<Sheet[]> {
  if (Buffer.from(bytes.subarray(0, 4)).toString("hex") === "d0cf11e0") {
    throw new UsageError("This workbook has a password, or is in Excel's old format. Save it as a plain .xlsx file.");
  }
  try {
    return await readSheets(unpack(bytes));
  } catch (thrown) {
    if (thrown instanceof UsageError) throw thrown;
    throw new UsageError(`This is not an Excel workbook, or it is damaged (${messageOf(thrown)}). Save it again.`);
  }
}

type ZipEntries = Record<string, Uint8Array>;

function unpack(bytes: Uint8Array): ZipEntries {
  let total = 0;
  return unzipSync(bytes, {
    filter({ name, size, originalSize }) {
      if (!/^xl\/.*\.(xml|rels)$/.test(name)) return false;
      total += Math.max(size, originalSize);
      if (total > LIMITS.unpackedMegabytes * 2 ** 20) throw new UsageError(TOO_LARGE_UNPACKED);
      return true;
    },
  });
}

/** The library drops number formats, errors and formulas, so it is given a copy in which those cells are text. */
async function readSheets(parts: ZipEntries): Promise<Sheet[]> {
  const xmlOf = (name: string) => strFromU8(parts[name] ?? new Uint8Array());
  const book = xmlOf(BOOK);
  const formats = numberFormats(xmlOf("xl/styles.xml"));
  const awaitsCalculation = /\bfullCalcOnLoad="(1|true)"/.test(book);
  let cells = 0;
  for (const name of Object.keys(parts).filter((part) => /^xl\/worksheets\/[^/]+$/.test(part))) {
    const xml = xmlOf(name);
    cells += areaOf(xml);
    if (cells > LIMITS.cells) throw new UsageError(TOO_MANY_CELLS);
    parts[name] = strToU8(withCellsAsShown(xml, formats, awaitsCalculation));
  }
  // The library knows one spelling of this, and would put LibreOffice's dates four years early.
  if (book) parts[BOOK] = strToU8(book.replace('date1904="true"', 'date1904="1"'));
  const sheets = await readExcelFile(zipSync(parts, { level: 0 }).buffer as ArrayBuffer);
  const tags = book.match(/<(?:\w+:)?sheet\s[^<]*/g) ?? [];
  return sheets.map(({ sheet, data = [] }, at) => ({
    name: sheet,
    isHidden: /\sstate="(hidden|veryHidden)"/.test(tags[at] ?? ""),
    rows: data.map((values, line) => ({ cells: values.map(cellText), line, lines: 1 })),
  }));
}

const BOOK = "xl/workbook.xml";

/** The library fills in every cell up to the furthest one that holds something. */
function areaOf(xml: string): number {
  let [rows, columns] = [0, 0];
  for (const [, letters = "", row] of xml.matchAll(/<(?:\w+:)?c\s[^<>]*?\br="([A-Z]+)(\d+)"[^<>]*(?<!\/)>/g)) {
    rows = Math.max(rows, Number(row));
    columns = Math.max(columns, columnNumber(letters));
  }
  return rows * columns;
}

const columnNumber = (letters: string) => [...letters].reduce((sum, letter) => sum * 26 + letter.charCodeAt(0) - 64, 0);
