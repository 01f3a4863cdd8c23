import { clip } from "../core/wording.js";

/**
 * Text that is not ours, on one line. Only a code span keeps it from becoming HTML, a link or an @mention: GitHub finds
 * mentions after it has resolved escapes.
 */
export function literal(text: string, length = 200): string {
  const line = oneLine(text, length);
  if (line === "") return "";
  const fence = "`".repeat(Math.max(0, ...(line.match(/`+/g) ?? []).map((run) => run.length)) + 1);
  return fence.length > 1 ? `${fence} ${line} ${fence}` : `${fence}${line}${fence}`;
}

export function oneLine(text: string, length: number): string {
  return clip(text, length)
    .replace(/[\s\p{Cc}\p{Bidi_Control}]+/gu, " ")
    .trim();
}

/** Cells are Markdown. A pipe ends a cell even within a code span, unless it is escaped. */
export function markdownTable(head: string[], rows: string[][]): string {
  const line = (cells: string[]) => `| ${cells.map(escapePipes).join(" | ")} |\n`;
  return [head, head.map(() => "---"), ...rows].map(line).join("");
}

/** Renderers disagree on a backslash before an escaped pipe, so a space parts them. */
function escapePipes(cell: string): string {
  return cell.replaceAll("\\|", "\\ |").replaceAll("|", "\\|");
}
