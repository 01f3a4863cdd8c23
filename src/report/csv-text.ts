import { stringify } from "csv-stringify/sync";

export type CsvCell = string | number | null | undefined;

/** Excel reads a CSV file as UTF-8 only when it starts with this. */
export const CSV_START = "\uFEFF";

/** One record. Text that a spreadsheet would run as a formula is kept as text; numbers stay numbers. */
export function csvLine(cells: CsvCell[]): string {
  return stringify([cells], { escape_formulas: true, record_delimiter: "windows", quoted_match: /[\r\n;\t]/ });
}
