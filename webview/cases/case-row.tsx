// biome-ignore-all lint/a11y: a virtual grid cannot be a table; it holds the focus and the keys for all of its rows.
import { useMemo } from "preact/hooks";
import type { CasePage, CasePreview, CellPreview } from "../../src/core/browse/case-pages.js";
import { formatCount } from "../../src/core/wording.js";
import { Icon } from "../parts/controls.js";
import { formatSpent } from "../parts/figures.js";
import { Marks, StatusWord } from "../parts/states.js";
import { withoutLayout } from "../text/lay-out.js";

interface RowProps {
  index: number;
  /** Absent while its page is on the way. */
  item: CasePage["items"][number] | undefined;
  columns: string[];
  selected: string;
  active: boolean;
  collapsed: string[];
  activate(index: number): void;
  measure(row: HTMLElement | null): void;
}

export function CaseRow({ index, item, columns, selected, active, collapsed, activate, measure }: RowProps) {
  const kind = !item ? "case-row waiting" : "key" in item ? "case-row" : "group-row";
  const open = item && "group" in item && !collapsed.includes(item.group);
  return (
    <div
      id={`case-${index}`}
      class={active ? `${kind} active` : kind}
      role="row"
      ref={measure}
      data-index={index}
      aria-rowindex={index + 2}
      aria-selected={item && "key" in item ? item.key === selected : undefined}
      // A drag to copy some text is not a click.
      onClick={() => getSelection()?.type === "Range" || activate(index)}
    >
      {!item && <div role="gridcell" aria-label="Loading" />}
      {item && "key" in item && <CaseCells item={item} columns={columns} />}
      {item && "group" in item && (
        <div role="gridcell" aria-expanded={open}>
          <Icon name={open ? "chevronDown" : "chevronRight"} />
          {item.group} <span class="count">{formatCount(item.count)}</span>
        </div>
      )}
    </div>
  );
}

/** With more models than this, a row sums them up and shows one reply. The open case has them all. */
export const MOST_COLUMNS = 6;

function CaseCells({ item, columns }: { item: CasePreview; columns: string[] }) {
  const asked = item.cells.filter((cell) => cell !== null);
  const isCrowded = columns.length > MOST_COLUMNS;
  const only =
    isCrowded || columns.length === 1 ? (asked.find(({ status }) => status !== "passed") ?? asked[0]) : undefined;
  const passes = asked.filter(({ status }) => status === "passed").length;
  return (
    <>
      <div role="gridcell">
        <div class="case-title row">
          <strong>{item.title}</strong>
          {item.subject && !item.title.includes(item.subject) && <span class="note">{item.subject}</span>}
        </div>
        {item.prompt && item.prompt !== item.title && <div class="text clamp">{item.prompt}</div>}
      </div>
      {only ? (
        <>
          <div role="gridcell" class="reply-cell">
            {isCrowded && <div class="note text">{columns[item.cells.indexOf(only)]}</div>}
            <Reply cell={only} />
          </div>
          <div role="gridcell">
            {isCrowded ? (
              <StatusWord
                status={only.status}
                word={`Passed on ${formatCount(passes)} of ${formatCount(asked.length)}`}
              />
            ) : (
              <CellStatus cell={only} />
            )}
            <Reasons cell={only} />
          </div>
        </>
      ) : (
        item.cells.map((cell, column) => (
          <div key={columns[column]} role="gridcell">
            <div class="cell-model">{columns[column]}</div>
            {cell ? (
              <>
                <CellStatus cell={cell} />
                <Reply cell={cell} />
                <Reasons cell={cell} />
              </>
            ) : (
              <span class="muted">Not run</span>
            )}
          </div>
        ))
      )}
    </>
  );
}

function CellStatus({ cell }: { cell: CellPreview }) {
  return (
    <div class="outcome">
      <StatusWord status={cell.status} />
      <Marks {...cell} />
      <span class="note">{formatSpent(cell)}</span>
    </div>
  );
}

function Reply({ cell }: { cell: CellPreview }) {
  const words = useMemo(() => withoutLayout(cell.reply), [cell.reply]);
  if (words.trim()) return <div class="text clamp">{words}</div>;
  return <div class="muted">{cell.status === "error" ? "No reply" : "Empty reply"}</div>;
}

function Reasons({ cell }: { cell: CellPreview }) {
  return cell.reasons.map(({ scorer, text }) => (
    <div key={scorer} class="text clamp reason">
      {scorer && <code>{scorer}</code>} {text}
    </div>
  ));
}
