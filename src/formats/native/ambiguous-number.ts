import type { Schema } from "../schema-mistakes.js";
import type { Document } from "../syntax/document.js";

/** Why a setting such as `1.500` cannot be read: it is 1500 in one country and 1.5 in another. */
export function doubtAboutSetting(cell: unknown, { maximum }: Schema): string | undefined {
  return Number(maximum) < 1000 ? undefined : twoReadings(cell);
}

/**
 * The same for a right answer, where `3.142` and `1,577` are everyday values. Those are doubted only beside semicolons,
 * which spreadsheets save where the comma is the decimal mark.
 */
export function doubtAboutAnswer(cell: unknown, { table }: Document): string | undefined {
  return table && (table.delimiter === ";" || /\.\d\d0/.test(String(cell))) ? twoReadings(cell) : undefined;
}

function twoReadings(cell: unknown): string | undefined {
  const [written, whole, rest] = (typeof cell === "string" && GROUPED_OR_DECIMAL.exec(cell.trim())) || [];
  if (!written) return undefined;
  const decimal = rest?.endsWith("0") ? Number(`${whole}.${rest}`) : `${whole}.${rest}0`;
  return `"${written}" is read differently from country to country. Write ${whole}${rest} or ${decimal}.`;
}

const GROUPED_OR_DECIMAL = /^[\p{Sc} ]*(-?[1-9]\d{0,2})[.,](\d{3})[\p{Sc} ]*$/u;
