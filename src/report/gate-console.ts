import CliTable from "cli-table3";
import picocolors from "picocolors";
import { type GateReport, gateOutline, type Table } from "./gate-outline.js";
import { oneLine } from "./markdown-text.js";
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
  const table = new CliTable({ chars: NO_BORDERS, style: { border: [], "padding-left": 2, "padding-right": 0 } });
  table.push(head, ...rows);
  return [...table.toString().split("\n"), ...(rest ? [`  ${rest}`] : [])].map((line) => line.trimEnd());
}

const EDGES = ["top", "bottom"].flatMap((side) => [side, `${side}-mid`, `${side}-left`, `${side}-right`]);
const NO_BORDERS = Object.fromEntries(
  [...EDGES, "left", "left-mid", "mid", "mid-mid", "right", "right-mid", "middle"].map((part) => [part, ""]),
);
