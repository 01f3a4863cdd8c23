import { jsonIn } from "../../core/loose-json.js";

/**
 * What a cell lists: as JSON, as Python prints it, or between the separators that people type. Commas part only
 * `any` list, since they also stand inside answers.
 */
export function listIn(cell: string, separators: "none" | "marks" | "any"): unknown {
  const text = cell.trim();
  const json = /^[[{]/.test(text) ? jsonIn(text) : undefined;
  if (json !== undefined) return json;
  if (text.startsWith("[") && /^\[[\s,]*\]$/.test(text.replace(QUOTED, ""))) {
    return [...text.matchAll(QUOTED)].map(([item]) => item.slice(1, -1).replace(/\\(['"\\])/g, "$1"));
  }
  const between = /[;|\n]/.test(text) ? /[;|\n]/ : separators === "any" ? /,(?!\d)|(?<!\d),/ : undefined;
  if (separators === "none" || !between?.test(text)) return cell;
  return text.split(between).flatMap((item) => item.trim() || []);
}

const QUOTED = /'[^'\\]*(?:\\.[^'\\]*)*'|"[^"\\]*(?:\\.[^"\\]*)*"/g;
