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

export const LABEL_HEIGHT = 16;
/** Of a wide letter, so that a label is seldom longer than the room that it is given. */
const LETTER_WIDTH = 7;
const GAP = 9;

/** Every dot gets its label, in the nearest place that covers no other label and, if it can be helped, no dot. */
export function placeLabels(dots: Dot[], width: number, height: number): PlacedLabel[] {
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
