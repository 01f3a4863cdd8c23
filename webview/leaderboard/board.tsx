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

/** A narrow view drops the minor columns, and a very narrow one the lesser too. */
const COLUMNS = {
  "Pass rate": "number lesser",
  Total: "number minor",
  Cases: "number",
  "Cost per case": "number",
  Latency: "number minor",
};

function Ranking({ group: { rows, label }, open }: { group: LeaderboardGroup; open: OpenFigure }) {
  const shared = (row: LeaderboardRow) => rows.some((other) => other !== row && other.rank === row.rank);
  return (
    <Wide label={`Ranking: ${label}`}>
      <table class="figures ranking">
        <thead>
          <tr>
            <th scope="col">Rank</th>
            <th scope="col">Model</th>
            <th scope="col">Average, with 95% interval</th>
            {Object.entries(COLUMNS).map(([name, look]) => (
              <th key={name} scope="col" class={look}>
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
                {row.label}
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
              <td class={COLUMNS["Pass rate"]}>{formatPercent(row.pass_rate)}</td>
              <td class={COLUMNS.Total}>
                {Number.isInteger(row.total) ? formatCount(row.total) : row.total.toFixed(1)}
              </td>
              <td class={COLUMNS.Cases}>
                {formatCount(row.count)}
                {row.errors > 0 && <div class="note">{plural(row.errors, "error")}</div>}
              </td>
              <td class={COLUMNS["Cost per case"]}>{formatUsd(row.cost_per_case_usd)}</td>
              <td class={COLUMNS.Latency}>{formatDuration(row.latency_ms)}</td>
            </tr>
          ))}
        </tbody>
      </table>
    </Wide>
  );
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
