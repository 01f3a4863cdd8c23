import type { ComponentChildren } from "preact";
import type { Figures, Leaderboard, LeaderboardGroup, LeaderboardRow } from "../../src/core/leaderboard/leaderboard.js";
import { formatCount, formatDuration, formatPercent, formatUsd, plural } from "../../src/core/wording.js";
import { formatInterval } from "../parts/figures.js";
import { Wide } from "../parts/layout.js";
import { Empty, Notice } from "../parts/states.js";
import { HeatMap } from "./heat-map.js";
import { TradeOff } from "./trade-off.js";

/** Opens the cases behind a figure. An exported leaderboard has none to open. */
export type OpenFigure = ((figures: Figures, title: string) => void) | undefined;

export function Board({ leaderboard, open }: { leaderboard: Leaderboard; open?: OpenFigure }) {
  return (
    <div class="board">
      {leaderboard.groups.length === 0 && (
        <Empty icon="graph" title="Nothing to rank yet">
          <p>Run a benchmark or a whole test file on one or more models, and they are ranked here.</p>
        </Empty>
      )}
      {leaderboard.groups.map((group) => (
        <section key={group.label} class="board-group" aria-label={group.label}>
          <h2>{group.label}</h2>
          <Ranking group={group} open={open} />
          <div class="charts">
            <TradeOff rows={group.rows} by="cost_per_case_usd" name="cost per case" format={formatUsd} open={open} />
            <TradeOff rows={group.rows} by="latency_ms" name="latency" format={formatDuration} open={open} />
          </div>
          {group.columns.length > 1 && (
            <HeatMap group={group} kind={leaderboard.suite ? "subject" : "benchmark"} open={open} />
          )}
        </section>
      ))}
      {leaderboard.notes.map((note) => (
        <Notice key={note} kind="info">
          {note}
        </Notice>
      ))}
    </div>
  );
}

function Ranking({ group: { rows, label }, open }: { group: LeaderboardGroup; open: OpenFigure }) {
  const shared = (row: LeaderboardRow) => rows.some((other) => other !== row && other.rank === row.rank);
  const columns = columnsFor(rows);
  return (
    <Wide label={`Ranking: ${label}`}>
      <table class="figures ranking">
        <thead>
          <tr>
            <th scope="col">Rank</th>
            <th scope="col">Model</th>
            <th scope="col">Average, with 95% interval</th>
            {columns.map(({ name, minor }) => (
              <th key={name} scope="col" class={minor ? "number minor" : "number"}>
                {name}
              </th>
            ))}
          </tr>
        </thead>
        <tbody>
          {rows.map((row) => (
            <tr key={row.label}>
              <td class="rank">{row.rank === null ? "–" : `${shared(row) ? "=" : ""}${row.rank}`}</td>
              <th scope="row">
                {row.label.split(/(?<=\/)/).map((part) => [part, <wbr />])}
                {row.tied_with.length > 0 && (
                  <div class="note" title={row.tied_with.join(", ")}>
                    tied with {row.tied_with.length === 1 ? row.tied_with[0] : plural(row.tied_with.length, "other")}
                  </div>
                )}
                {row.caveats.map((caveat) => (
                  <span key={caveat} class="mark caution">
                    {caveat}
                  </span>
                ))}
              </th>
              <td class="bar-cell">
                <Bar row={row} open={open} />
              </td>
              {columns.map(({ name, minor, of }) => (
                <td key={name} class={minor ? "number minor" : "number"}>
                  {of(row)}
                </td>
              ))}
            </tr>
          ))}
        </tbody>
      </table>
    </Wide>
  );
}

interface Column {
  name: string;
  /** A narrow view leaves it out. */
  minor?: boolean;
  of(row: LeaderboardRow): ComponentChildren;
}

function columnsFor(rows: LeaderboardRow[]): Column[] {
  const passRateIsAverage = rows.every(({ pass_rate, average }) => formatPercent(pass_rate) === formatPercent(average));
  return [
    { name: "Pass rate", minor: passRateIsAverage, of: (row) => formatPercent(row.pass_rate) },
    {
      name: "Total",
      minor: true,
      of: ({ total }) => (Number.isInteger(total) ? formatCount(total) : total.toFixed(1)),
    },
    {
      name: "Cases",
      of: ({ count, errors }) => (
        <>
          {formatCount(count)}
          {errors > 0 && <div class="note">{plural(errors, "error")}</div>}
        </>
      ),
    },
    { name: "Cost per case", of: (row) => formatUsd(row.cost_per_case_usd) },
    { name: "Latency", minor: true, of: (row) => formatDuration(row.latency_ms) },
  ];
}

function Bar({ row, open }: { row: LeaderboardRow; open: OpenFigure }) {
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
    <button type="button" class="bar" title={`Show the cases of ${row.label}`} onClick={() => open(row, row.label)}>
      {content}
    </button>
  );
}
