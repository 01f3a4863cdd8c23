import { type GateReport, gateOutline } from "./gate-outline.js";
import { literal, markdownTable } from "./markdown-text.js";

/** For a pull request. */
export function gateMarkdown(report: GateReport): string {
  const { title, reasons, facts, tables } = gateOutline(report, literal);
  const list = (items: string[]) => items.map((item) => `- ${item}\n`).join("");
  const blocks = [`## ${MARKS[report.verdict]} ${title}\n`, ...reasons.map((reason) => `> ${reason}\n`), list(facts)];
  for (const { title: heading, head, rows, rest } of tables) {
    blocks.push(`### ${heading}\n`, rows.length > 0 ? markdownTable(head, rows) : "None.\n");
    if (rest) blocks.push(`${rest}\n`);
  }
  return blocks.join("\n");
}

const MARKS = { pass: "✅", fail: "❌", inconclusive: "⚠️" };
