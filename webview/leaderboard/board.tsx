import {
  type Cheapest,
  type Figures,
  formatRank,
  type Leaderboard,
  type LeaderboardGroup,
  type LeaderboardRow,
} from "../../src/core/leaderboard/leaderboard.js";
import { formatCostPerThousand, formatCount, formatDuration, formatPercent, plural } from "../../src/core/wording.js";
import { formatInterval } from "../parts/figures.js";
import { type Column, moveFocus, Table } from "../parts/layout.js";
import { Plot } from "../parts/plot.js";
import { Empty, Notices } from "../parts/states.js";
import { HeatMap, shortNames } from "./heat-map.js";

/** Opens the cases behind a figure. An exported leaderboard has none to open. */
export type OpenFigure = ((figures: Figures, title: string) => void) | undefined;

interface BoardProps {
  leaderboard: Leaderboard;
  open?: OpenFigure;
  pairing?: boolean;
}

/** While it is `pairing`, the answer is on its way. */
export function Board({ leaderboard, open, pairing }: BoardProps) {
  return (
    <div class="board stack">
      {leaderboard.groups.length === 0 && (
        <Empty icon="graph" title="Nothing to rank yet">
          <p>Run a benchmark or a whole test file on one or more models, and they are ranked here.</p>
        </Empty>
      )}
      {leaderboard.groups.map((group) => (
        <section key={group.label} class="board-group stack" aria-label={group.label}>
          <h2>{group.label}</h2>
          {(group.cheapest || (pairing && group.rows.filter(({ rank }) => rank).length > 1)) && (
            <Answer {...group.cheapest} />
          )}
          <Table
            label={`Ranking: ${group.label}`}
            kind="ranking"
            rows={group.rows}
            columns={columnsFor(group, open)}
            onKeyDown={moveFocus}
          />
          <div class="charts">
            <TradeOff
              rows={group.rows}
              by="cost_per_case_usd"
              name="cost per 1,000 cases"
              format={formatCostPerThousand}
              open={open}
            />
            <TradeOff rows={group.rows} by="latency_ms" name="latency" format={formatDuration} open={open} />
          </div>
          {group.columns.length > 1 && (
            <HeatMap group={group} kind={leaderboard.suite ? "subject" : "benchmark"} open={open} />
          )}
        </section>
      ))}
      <Notices texts={leaderboard.notes} />
    </div>
  );
}

function Answer({ verdict, headline = "Comparing the models case by case…", details = [] }: Partial<Cheapest>) {
  return (
    <div class={`verdict answer-card ${verdict === "found" ? "passed" : ""}`} role="status">
      <h3>{headline}</h3>
      {details.map((detail) => (
        <p class="muted">{detail}</p>
      ))}
    </div>
  );
}

function columnsFor({ rows, cheapest }: LeaderboardGroup, open: OpenFigure): Column<LeaderboardRow>[] {
  const passRateIsAverage = rows.every(({ pass_rate, average }) => formatPercent(pass_rate) === formatPercent(average));
  const minor = "number minor";
  const total = ({ total }: Figures) => (Number.isInteger(total) ? formatCount(total) : total.toFixed(1));
  const cases = ({ count, errors }: Figures) => [
    formatCount(count),
    errors > 0 && <div class="note">{plural(errors, "error")}</div>,
  ];
  const ifKnown = (name: string, kind: string, by: Spent, format: (value: number | null) => string) =>
    rows.some((row) => row[by] !== null) ? [{ name, kind, cell: (row: Figures) => format(row[by]) }] : [];
  return [
    { name: "Rank", kind: "rank", cell: (row) => formatRank(row, rows) },
    { name: "Model", kind: "title", cell: (row) => <Model {...row} isPicked={row.label === cheapest?.model} /> },
    {
      name: "Average, with 95% interval",
      kind: "bar-cell",
      cell: (row) => <Bar row={row} open={open} isFirst={row === rows[0]} />,
    },
    { name: "Pass rate", kind: passRateIsAverage ? minor : "number", cell: (row) => formatPercent(row.pass_rate) },
    { name: "Total", kind: minor, cell: total },
    { name: "Cases", cell: cases },
    ...ifKnown("Cost per 1,000 cases", "number", "cost_per_case_usd", formatCostPerThousand),
    ...ifKnown("Latency", minor, "latency_ms", formatDuration),
  ];
}

type Spent = "cost_per_case_usd" | "latency_ms";

function Model({ label, tied_with, caveats, isPicked }: LeaderboardRow & { isPicked: boolean }) {
  return (
    <>
      {label.split(/(?<=\/)/).map((part) => [part, <wbr />])} {isPicked && <span class="mark passed">recommended</span>}
      {tied_with.length > 0 && (
        <div class="note" title={tied_with.join(", ")}>
          tied with {tied_with.length === 1 ? tied_with[0] : plural(tied_with.length, "other")}
        </div>
      )}
      {caveats.map((caveat) => (
        <span class="mark caution">{caveat}</span>
      ))}
    </>
  );
}

/** The bars are one tab stop, however many there are. */
function Bar({ row, open, isFirst }: { row: LeaderboardRow; open: OpenFigure; isFirst: boolean }) {
  const percent = (share: number) => `${share * 100}%`;
  const { average, interval } = row;
  const content = (
    <>
      <span class={row.rank === null ? "track unranked" : "track"}>
        <i class="fill" style={{ width: percent(average) }} />
        {interval && <i class="whisker" style={{ left: percent(interval[0]), right: percent(1 - interval[1]) }} />}
      </span>
      <strong>{formatPercent(average)}</strong> <span class="note">{formatInterval(interval)}</span>
    </>
  );
  if (!open) return <div class="bar">{content}</div>;
  return (
    <button
      type="button"
      class="bar"
      tabIndex={isFirst ? 0 : -1}
      title={`Show the cases of ${row.label}`}
      onClick={() => open(row, row.label)}
    >
      {content}
    </button>
  );
}

interface TradeOffProps {
  rows: LeaderboardRow[];
  by: Spent;
  name: string;
  format(value: number): string;
  open: OpenFigure;
}

/** Score against what it takes. Only ranked rows are drawn, since the others answered different cases. */
function TradeOff({ rows, by, name, format, open }: TradeOffProps) {
  const known = rows.filter((row) => row.rank !== null && row[by] !== null);
  if (known.length < 2) return null;
  const values = known.map((row) => row[by] as number);
  const [least, most] = [Math.min(...values), Math.max(...values)];
  if (most === 0) return null;
  // Prices span orders of magnitude, but a free model has no place on a logarithmic scale.
  const logarithmic = least > 0 && most / least > 20;
  const place = (value: number) => (logarithmic ? Math.log(value / least) / Math.log(most / least) : value / most);
  const valueAt = (x: number) => (logarithmic ? least * (most / least) ** x : most * x);
  // In a crowd, names go only to those that score more than all that take less.
  const isOutdone = (row: LeaderboardRow) =>
    known.some((other) => other.average > row.average && (other[by] as number) <= (row[by] as number));
  const front = known.filter((row) => !isOutdone(row)).sort((a, b) => b.average - a.average);
  const isCrowd = known.length > CROWD;
  const named = isCrowd ? front.slice(0, CROWD / 2) : known;
  const nameOf = shortNames(known);
  const remarks = [
    isCrowd && "grey: another scores more for less",
    logarithmic && "log scale",
    known.length < rows.length && `${rows.length - known.length} not shown`,
  ];
  return (
    <Plot
      title={`Score against ${name}`}
      ticks={[0, 0.5, 1].map((x) => ({ x, text: format(valueAt(x)) }))}
      points={known.map((row) => ({
        x: place(row[by] as number),
        y: row.average,
        interval: named.includes(row) ? row.interval : null,
        isFaint: isCrowd && isOutdone(row),
        label: named.includes(row) ? nameOf(row) : undefined,
        description: `${row.label}: ${formatPercent(row.average)}, ${name} ${format(row[by] as number)}`,
        onClick: open && (() => open(row, row.label)),
      }))}
    >
      <span class="note">{remarks.filter(Boolean).join(", ")}</span>
    </Plot>
  );
}

const CROWD = 12;
