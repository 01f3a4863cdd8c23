import picocolors from "picocolors";
import { type GateReport, gateOutline, type Table } from "./gate-outline.js";
import { oneLine } from "./markdown-text.js";
import { terminalTable } from "./terminal-table.js";
import { terminalText } from "./terminal-text.js";

/** The verdict comes last, where a terminal or a CI log ends. */
export function gateConsole(report: GateReport, colour = false): string {
  const { bold, green, red, yellow } = picocolors.createColors(colour);
  const { title, reasons, facts, tables } = gateOutline(report, (text, length) => terminalText(oneLine(text, length)));
  const paint = { pass: green, fail: red, inconclusive: yellow }[report.verdict];
  const blocks = [
    ...tables.map((table) => [bold(table.title), ...tableLines(table)]),
    facts,
    [bold(paint(title)), ...reasons.map((reason) => `  ${reason}`)],
  ];
  return `${blocks.map((lines) => lines.join("\n")).join("\n\n")}\n`;
}

function tableLines({ head, rows, rest }: Table): string[] {
  if (rows.length === 0) return [];
  return [...terminalTable([head, ...rows]), ...(rest ? [rest] : [])].map((line) => `  ${line}`);
}
