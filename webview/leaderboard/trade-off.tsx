import type { LeaderboardRow } from "../../src/core/leaderboard/leaderboard.js";
import { formatPercent } from "../../src/core/wording.js";
import { Plot } from "../parts/plot.js";
import type { OpenFigure } from "./board.js";

interface TradeOffProps {
  rows: LeaderboardRow[];
  by: "cost_per_case_usd" | "latency_ms";
  name: string;
  format(value: number): string;
  open: OpenFigure;
}

/** Score against what it takes. Only ranked rows are drawn, since the others answered different cases. */
export function TradeOff({ rows, by, name, format, open }: TradeOffProps) {
  const known = rows.filter((row) => row.rank !== null && row[by] !== null);
  if (known.length < 2) return null;
  const values = known.map((row) => row[by] as number);
  const [least, most] = [Math.min(...values), Math.max(...values)];
  if (most === 0) return null;
  // Prices span orders of magnitude, but a free model has no place on a logarithmic scale.
  const logarithmic = least > 0 && most / least > 20;
  const place = (value: number) => (logarithmic ? Math.log(value / least) / Math.log(most / least) : value / most);
  const valueAt = (x: number) => (logarithmic ? least * (most / least) ** x : most * x);
  const remarks = [logarithmic && "log scale", known.length < rows.length && `${rows.length - known.length} not shown`];
  return (
    <Plot
      title={`Score against ${name}`}
      ticks={[0, 0.5, 1].map((x) => ({ x, text: format(valueAt(x)) }))}
      points={known.map((row) => ({
        x: place(row[by] as number),
        y: row.average,
        interval: row.interval,
        label: new Set(known.map(shortName)).size === known.length ? shortName(row) : row.label,
        description: `${row.label}: ${formatPercent(row.average)}, ${name} ${format(row[by] as number)}`,
        onClick: open && (() => open(row, row.label)),
      }))}
    >
      <span class="note">{remarks.filter(Boolean).join(", ")}</span>
    </Plot>
  );
}

/** There is room for few letters, and the provider's name tells the least, unless it is all that tells two apart. */
const shortName = ({ label }: LeaderboardRow) => label.replace(/^\S*\//, "");
