import { useState } from "preact/hooks";
import type { LeaderboardGroup, LeaderboardRow } from "../../src/core/leaderboard/leaderboard.js";
import { elide, formatPercent, plural } from "../../src/core/wording.js";
import { Button } from "../parts/controls.js";
import { describeInterval, distinctNames } from "../parts/figures.js";
import { moveFocus, Wide } from "../parts/layout.js";
import type { OpenFigure } from "./board.js";

/** More columns than fit a screen help nobody at first, and thousands of cells are slow to draw. */
const FIRST_MODELS = 12;
/** Each has a class in the style sheet, with a colour of text that can be read on it. */
const SHADES = [0, 1, 2, 3, 4, 5];

/** Subjects run down the page, since there are more of them than models. The whole map is one tab stop. */
export function HeatMap({ group, kind, open }: { group: LeaderboardGroup; kind: string; open: OpenFigure }) {
  const [all, setAll] = useState(false);
  const models = all ? group.rows : group.rows.slice(0, FIRST_MODELS);
  const averages = models.flatMap(({ cells }) => cells.flatMap((cell) => cell?.average ?? []));
  const [low, high] = [Math.min(...averages), Math.max(...averages)];
  const shadeOf = (average: number) =>
    Math.round((high > low ? (average - low) / (high - low) : 1) * (SHADES.length - 1));
  const nameOf = shortNames(group.rows);
  const first = models[0]?.cells.findIndex(Boolean);
  return (
    <>
      <div class="chart-head row">
        <h3>Average score by {kind}</h3>
        <span class="note legend">
          {formatPercent(low)}
          <span>
            {SHADES.map((shade) => (
              <i class={`heat-${shade}`} />
            ))}
          </span>
          {formatPercent(high)}
        </span>
        {group.rows.length > FIRST_MODELS && (
          <Button
            label={all ? `Show the First ${FIRST_MODELS}` : `Show All ${group.rows.length} Models`}
            onClick={() => setAll(!all)}
          />
        )}
      </div>
      <Wide label={`Average score by ${kind}: ${group.label}`}>
        <table
          class="heat-map"
          style={{
            "--models": models.length,
            "--letters": Math.max(kind.length, ...group.columns.map(({ length }) => length)),
          }}
          onKeyDown={moveFocus}
        >
          <thead>
            <tr>
              <th scope="col">{kind}</th>
              {models.map((row) => (
                <th scope="col" title={row.label}>
                  {nameOf(row)}
                </th>
              ))}
            </tr>
          </thead>
          <tbody>
            {group.columns.map((column, at) => (
              <tr key={column}>
                <th scope="row" title={column}>
                  {column}
                </th>
                {models.map(({ label, cells }, model) => {
                  const cell = cells[at];
                  if (!cell) return <td class="muted">not run</td>;
                  const name = `${label}, ${column}`;
                  const average = formatPercent(cell.average);
                  const title = `${name}: ${average} over ${plural(cell.count, "case")}, ${describeInterval(cell.interval)}`;
                  const tabIndex = model === 0 && at === first ? 0 : -1;
                  return (
                    <td key={label} title={title} class={`heat-${shadeOf(cell.average)}`}>
                      {open ? (
                        <button type="button" aria-label={title} tabIndex={tabIndex} onClick={() => open(cell, name)}>
                          {average}
                        </button>
                      ) : (
                        average
                      )}
                    </td>
                  );
                })}
              </tr>
            ))}
          </tbody>
        </table>
      </Wide>
    </>
  );
}

/** There is room for few letters, and the provider's name tells the least, unless it is all that tells two apart. */
export function shortNames(rows: LeaderboardRow[]): (row: LeaderboardRow) => string {
  const labels = rows.map(({ label }) => label);
  const names = distinctNames(labels, (label) => elide(label.replace(/^\S*\//, ""), 28));
  return (row) => names[rows.indexOf(row)] as string;
}
