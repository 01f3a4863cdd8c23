import Table from "cli-table3";

/** Lines of columns that are aligned by their width on screen, with no borders. Figures are aligned right. */
export function terminalTable(rows: string[][], hasFigures = (_column: number) => false): string[] {
  const table = new Table({
    chars: { ...Object.fromEntries(BORDERS.map((part) => [part, ""])), middle: "  " },
    style: { border: [], "padding-left": 0, "padding-right": 0 },
    colAligns: rows[0]?.map((_, column) => (hasFigures(column) ? "right" : "left")),
  });
  table.push(...rows);
  const lines = table.toString().split("\n");
  return lines.map((line) => line.trimEnd());
}

const EDGES = ["top", "bottom"].flatMap((side) => [side, `${side}-mid`, `${side}-left`, `${side}-right`]);
const BORDERS = [...EDGES, "left", "left-mid", "mid", "mid-mid", "right", "right-mid"];
