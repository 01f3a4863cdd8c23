import type { ComponentChildren } from "preact";
import { useWidth } from "./layout.js";

interface PlotPoint {
  /** From 0 to 1, across the plot. */
  x: number;
  /** A share, from 0 to 1. */
  y: number;
  interval: readonly [number, number] | null;
  description: string;
  /** Drawn beside the point, or else near it with a line between them. */
  label?: string;
  /** Points of one series share a colour and a shape, and are joined by a line. */
  series?: number;
  /** One of a crowd, behind those that matter. */
  isFaint?: boolean;
  onClick?(): void;
}

interface PlotProps {
  title: string;
  points: PlotPoint[];
  ticks: { x: number; text: string }[];
  children?: ComponentChildren;
}

/** Shares with their intervals. It is laid out in percentages, so that it fits any width with text at full size. */
export function Plot({ title, points, ticks, children }: PlotProps) {
  const levels = levelsFor(points.flatMap(({ y, interval }) => interval ?? y));
  const [low, high] = [levels[0] as number, levels.at(-1) as number];
  const across = (x: number) => 4 + x * 92;
  const up = (y: number) => ((y * 100 - low) / (high - low)) * 100;
  const allSeries = [...new Set(points.flatMap(({ series }) => series ?? []))];
  const [box, width] = useWidth();
  const named = points.filter(({ label }) => label);
  const height = Math.max(points.length > 30 && named.length > 0 ? 260 : 160, named.length * LABEL_HEIGHT * 1.25);
  const dots = named.map(({ x, y, label = "" }) => ({
    x: (across(x) / 100) * width,
    y: (1 - up(y) / 100) * height,
    label,
  }));
  const labels = width > 0 ? placeLabels(dots, width, height) : [];
  return (
    <figure class="chart">
      <figcaption class="chart-head row">
        <h3>{title}</h3>
        {children}
      </figcaption>
      <div class="plot" ref={box} style={{ height: `${height}px` }}>
        {levels.map((level) => (
          <div key={level} class="level" style={{ bottom: `${up(level / 100)}%` }}>
            <span>{level}%</span>
          </div>
        ))}
        {ticks.map(({ x, text }) => (
          <span key={x} class="tick" style={{ left: `${across(x)}%`, translate: `${-x * 100}%` }}>
            {text}
          </span>
        ))}
        <svg viewBox="0 0 100 100" preserveAspectRatio="none" aria-hidden="true">
          {points.map(({ x, interval, series = 0 }) => {
            const ends = interval?.map((end) => `${across(x)},${100 - up(end)}`);
            return ends && <polyline class={`range series-${series % 6}`} points={ends.join(" ")} />;
          })}
          {allSeries.map((series) => {
            const line = points.filter((point) => point.series === series).map(({ x, y }) => [across(x), 100 - up(y)]);
            return <polyline key={series} class={`series-${series % 6}`} points={line.join(" ")} />;
          })}
        </svg>
        <svg aria-hidden="true">
          {labels.map(({ dot, x, y }) => y !== dot.y && <line x1={dot.x} y1={dot.y} x2={x} y2={y} />)}
        </svg>
        {labels.map(({ dot, x, y, side, room }) => (
          <span
            class={`point-label ${side}`}
            style={{ left: `${x}px`, top: `${y}px`, maxWidth: `${room}px` }}
            aria-hidden="true"
          >
            {dot.label}
          </span>
        ))}
        {points
          .toSorted((a, b) => a.x - b.x)
          .map(({ x, y, description, series = 0, isFaint, onClick }, at) => {
            const shared = {
              class: `point ${isFaint ? "faint" : `series-${series % 6}`}`,
              style: { left: `${across(x)}%`, bottom: `${up(y)}%` },
              title: description,
              "aria-label": description,
            };
            return onClick ? (
              <button type="button" tabIndex={at === 0 ? 0 : -1} onClick={onClick} onKeyDown={stepFocus} {...shared} />
            ) : (
              <span role="img" {...shared} />
            );
          })}
      </div>
    </figure>
  );
}

/** The points are one tab stop, and the arrow keys go along them. */
function stepFocus(event: KeyboardEvent): void {
  const { nextElementSibling: next, previousElementSibling: before } = event.currentTarget as HTMLElement;
  const to = { ArrowRight: next, ArrowUp: next, ArrowLeft: before, ArrowDown: before }[event.key];
  if (to === undefined) return;
  event.preventDefault();
  if (to instanceof HTMLButtonElement) to.focus();
}

/** Round percentages that take in every value. */
function levelsFor(shares: number[]): number[] {
  const [least, most] = [Math.min(...shares) * 100, Math.max(...shares) * 100];
  const step = [1, 2, 5, 10, 20].find((size) => (most - least) / size <= 4) ?? 25;
  const low = Math.min(Math.floor(least / step) * step, 100 - step);
  const count = Math.max(1, Math.ceil((most - low) / step - 1e-9));
  return Array.from({ length: count + 1 }, (_, at) => low + at * step);
}

/** In pixels from the plot's top left. */
interface Dot {
  x: number;
  y: number;
  label: string;
}

interface PlacedLabel {
  dot: Dot;
  /** The middle of the label's end that faces its dot. */
  x: number;
  y: number;
  side: "left" | "right";
  /** The width that it may take. */
  room: number;
}

const LABEL_HEIGHT = 16;
/** Of a wide letter, so that a label is seldom longer than the room that it is given. */
const LETTER_WIDTH = 7;
const GAP = 9;

/** Every dot gets its label, in the nearest place that covers no other label and, if it can be helped, no dot. */
function placeLabels(dots: Dot[], width: number, height: number): PlacedLabel[] {
  const placed: PlacedLabel[] = [];
  for (const dot of dots) {
    const wanted = (dot.label.length + 1) * LETTER_WIDTH;
    const options: PlacedLabel[] = [];
    for (let rows = -Math.floor(dot.y / LABEL_HEIGHT + 0.5); dot.y + rows * LABEL_HEIGHT <= height; rows++) {
      const y = dot.y + rows * LABEL_HEIGHT;
      options.push({ dot, y, x: dot.x + GAP, side: "right", room: Math.min(wanted, width - dot.x - GAP) });
      options.push({ dot, y, x: dot.x - GAP, side: "left", room: Math.min(wanted, dot.x - GAP) });
    }
    const flaws = (option: PlacedLabel) =>
      Math.abs(option.y - dot.y) / LABEL_HEIGHT +
      4 * dots.filter((other) => other !== dot && covers(option, other.x - 5, other.x + 5, other.y)).length +
      200 * (1 - option.room / wanted) +
      1000 * placed.filter((other) => covers(option, ...spanOf(other), other.y)).length;
    const [best] = options.map((option) => ({ option, flaws: flaws(option) })).sort((a, b) => a.flaws - b.flaws);
    if (best) placed.push(best.option);
  }
  return placed;
}

function spanOf({ x, side, room }: PlacedLabel): [number, number] {
  return side === "right" ? [x, x + room] : [x - room, x];
}

function covers(label: PlacedLabel, from: number, to: number, y: number): boolean {
  const [left, right] = spanOf(label);
  return Math.abs(label.y - y) < LABEL_HEIGHT - 1 && left < to && from < right;
}
