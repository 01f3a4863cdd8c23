import type { ComponentChildren } from "preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { Icon } from "./controls.js";

interface BlockProps {
  label: ComponentChildren;
  children: ComponentChildren;
}

export function Block({ label, children }: BlockProps) {
  return (
    <div class="block">
      <div class="label">{label}</div>
      {children}
    </div>
  );
}

export function Folded({ label, open, children }: BlockProps & { open?: boolean }) {
  return (
    <details class="block" open={open}>
      <summary class="label">
        <Icon name="chevronRight" />
        {label}
      </summary>
      {children}
    </details>
  );
}

export function Cards({ figures }: { figures: Figure[] }) {
  return (
    <dl class="cards">
      {figures.map(({ name, value, bar, notes = [], tone = "" }) => (
        <div key={name} class={`card ${tone}`}>
          <dt>{name}</dt>
          <dd class={/\d/.test(value) ? "value" : "value unknown"}>{value}</dd>
          {bar && <dd>{bar}</dd>}
          {notes.map((note) => note && <dd class="note">{note}</dd>)}
        </div>
      ))}
    </dl>
  );
}

export interface Figure {
  name: string;
  value: string;
  bar?: ComponentChildren;
  notes?: (string | false | null | undefined)[];
  tone?: string;
}

export interface Column<Row> {
  name: string;
  /** The class of its cells, `number` by default. A `title` names its row, and a narrow view leaves out a `minor` one. */
  kind?: string;
  cell(row: Row): ComponentChildren;
}

interface TableProps<Row> {
  label: string;
  kind?: string;
  columns: Column<Row>[];
  rows: Row[];
  onKeyDown?(event: KeyboardEvent): void;
}

export function Table<Row>(props: TableProps<Row>) {
  const cellOf = ({ kind = "number", cell }: Column<Row>, row: Row) =>
    kind === "title" ? <th scope="row">{cell(row)}</th> : <td class={kind}>{cell(row)}</td>;
  return (
    <Wide label={props.label}>
      <table class={`figures ${props.kind ?? ""}`} onKeyDown={props.onKeyDown}>
        <thead>
          <tr>
            {props.columns.map(({ name, kind = "number" }) => (
              <th scope="col" class={kind}>
                {name}
              </th>
            ))}
          </tr>
        </thead>
        <tbody>
          {props.rows.map((row) => (
            <tr>{props.columns.map((column) => cellOf(column, row))}</tr>
          ))}
        </tbody>
      </table>
    </Wide>
  );
}

/** A line of small print that breaks between its facts, and not inside one. */
export function Facts({ facts }: { facts: (string | false | null | undefined)[] }) {
  const known = facts.filter(Boolean);
  return (
    <p class="note facts">
      {known.map((fact, at) => (
        <span>{at < known.length - 1 ? `${fact} · ` : fact}</span>
      ))}
    </p>
  );
}

/** Scrolls sideways by itself, with the keyboard too, when it is wider than the view. */
export function Wide({ label, children }: { label: string; children: ComponentChildren }) {
  return (
    // biome-ignore lint/a11y/noNoninteractiveTabindex: a region that scrolls must take the focus.
    <section class="wide" aria-label={label} tabIndex={0}>
      {children}
    </section>
  );
}

/** Give an element `ref={box}`, and get its width as it changes. */
export function useWidth() {
  const box = useRef<HTMLDivElement>(null);
  const [width, setWidth] = useState(0);
  useLayoutEffect(() => {
    const measure = () => setWidth(box.current?.offsetWidth ?? 0);
    const observer = new ResizeObserver(measure);
    observer.observe(box.current as HTMLElement);
    measure();
    return () => observer.disconnect();
  }, []);
  return [box, width] as const;
}

const MOVES: Record<string, [down: number, right: number]> = {
  ArrowDown: [1, 0],
  ArrowUp: [-1, 0],
  ArrowRight: [0, 1],
  ArrowLeft: [0, -1],
};

/** Takes the arrow keys of a table to the next button in their direction. */
export function moveFocus(event: KeyboardEvent): void {
  const move = MOVES[event.key];
  const from = (event.target as HTMLElement).closest<HTMLTableCellElement>("td, th");
  if (!move || !from) return;
  event.preventDefault();
  const { rows } = event.currentTarget as HTMLTableElement;
  const { rowIndex } = from.parentElement as HTMLTableRowElement;
  for (let steps = 1; ; steps++) {
    const cell = rows[rowIndex + move[0] * steps]?.cells[from.cellIndex + move[1] * steps];
    const button = cell?.querySelector("button");
    button?.focus();
    if (button || !cell) return;
  }
}
