import { type GateReport, type GateReports, gateOutline, onlyGate, overallOutline } from "./gate-outline.js";
import { literal, markdownTable } from "./markdown-text.js";

/** For a pull request. */
export function gateMarkdown(all: GateReports): string {
  const parts = all.gates.map((report) => pairMarkdown(report, all.gates.length + all.ungated.length));
  if (!onlyGate(all)) {
    const { title, reasons } = overallOutline(all, literal);
    parts.unshift(`# ${MARKS[all.verdict]} ${title}\n`, list(reasons));
  }
  return parts.join("\n");
}

const list = (items: string[]) => items.map((item) => `- ${item}\n`).join("");

function pairMarkdown(report: GateReport, among: number): string {
  const { title, reasons, facts, tables } = gateOutline(report, literal, among);
  const blocks = [`## ${MARKS[report.verdict]} ${title}\n`, ...reasons.map((reason) => `> ${reason}\n`), list(facts)];
  for (const { title: heading, head, rows, rest } of tables) {
    blocks.push(`### ${heading}\n`, rows.length > 0 ? markdownTable(head, rows) : "None.\n");
    if (rest) blocks.push(`${rest}\n`);
  }
  return blocks.join("\n");
}

const MARKS = { pass: "✅", fail: "❌", inconclusive: "⚠️" };
