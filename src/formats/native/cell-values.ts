import { allowsType, type Schema, typeOf } from "../schema-mistakes.js";
import { parseJson } from "../syntax/json.js";

/**
 * A cell is text. It is read as a number or a yes or no only where text cannot stand, and as JSON only where it is a
 * list or object that its column takes.
 */
export function fromCell(schema: Schema, cell: unknown): unknown {
  if (typeof cell !== "string") return cell;
  const text = cell.trim();
  if (/^(\{|\[\s*["{])/.test(text) || (text.startsWith("[") && !allowsType(schema, "string"))) {
    const { data } = parseJson(text);
    const ofObjects = Array.isArray(data) && data.some((item) => typeof item === "object");
    const fits =
      allowsType(schema, typeOf(data)) && !(ofObjects && schema.items && !allowsType(schema.items, "object"));
    if (fits) return data;
  }
  if (meansText(schema)) return cell;
  const number = text.replace(/(?<=\d)\s(?=\d{3}\b)/g, "").replace(",", ".");
  if (allowsType(schema, "number") && /^-?(\d+|\d*\.\d+)(e[+-]?\d+)?$/i.test(number)) return Number(number);
  if (allowsType(schema, "boolean") && /^(true|yes|y|x|1)$/i.test(text)) return true;
  if (allowsType(schema, "boolean") && /^(false|no|n|0)$/i.test(text)) return false;
  return cell;
}

/** In `similar: 0.80` the number is a threshold, though a text may stand there too. */
export const meansText = (schema: Schema) => allowsType(schema, "string") && schema.maximum === undefined;
