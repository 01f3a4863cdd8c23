import Table from "cli-table3";

/** Lines of columns that are aligned by their width on screen, with no borders. */
export function terminalTable(rows: string[][], alignments: ("left" | "right")[] = []): string[] {
  const table = new Table({
    chars: { ...Object.fromEntries(BORDERS.map((part) => [part, ""])), middle: "  " },
    style: { border: [], "padding-left": 0, "padding-right": 0 },
    colAligns: alignments,
  });
  table.push(...rows);
  const lines = table.toString().split("\n");
  return lines.map((line) => line.trimEnd());
}

const EDGES = ["top", "bottom"].flatMap((side) => [side, `${side}-mid`, `${side}-left`, `${side}-right`]);
const BORDERS = [...EDGES, "left", "left-mid", "mid", "mid-mid", "right", "right-mid"];
