// biome-ignore-all lint/a11y: a virtual grid cannot be a table; it holds the focus and the keys for all of its rows.
import { useEffect, useRef, useState } from "preact/hooks";
import type { CasePage } from "../../src/core/browse/case-pages.js";
import type { CaseFilter } from "../../src/core/browse/filter-cases.js";
import type { Source } from "../../src/report/viewer-messages.js";
import { useAnswer, useHost } from "../hosts/host.js";
import { Button } from "../parts/controls.js";
import { Await, Empty, Loading } from "../parts/states.js";
import { useVirtualRows } from "../parts/virtual-rows.js";
import { CaseRow, MOST_COLUMNS } from "./case-row.js";
import { CaseToolbar } from "./case-toolbar.js";

interface ListProps {
  source: Source;
  /** Names the list in the viewer's memory. */
  place: string;
  columns: string[];
  filter: CaseFilter;
  setFilter(filter: CaseFilter): void;
  selected: string;
  select(key: string): void;
  onOpen(): void;
  /** A case to scroll to. */
  find?: { key: string };
  filling?: boolean;
}

/** A page reaches a step before the rows in sight and two steps past them, so scrolling seldom waits for one. */
const STEP = 30;

export function CaseList(props: ListProps) {
  const { source, filter, setFilter, find } = props;
  const [start, setStart] = useState(0);
  const found = useRef<object>(undefined);
  const seeking = find && found.current !== find ? find.key : undefined;
  const asked = useAnswer("page", { source, filter, start, count: STEP * 4, find: seeking }, "rows");
  const jumpTo = seeking !== undefined && asked.current ? asked.value?.found : undefined;
  if (jumpTo !== undefined) found.current = find;
  return (
    <>
      <CaseToolbar
        filter={filter}
        setFilter={setFilter}
        page={asked.value}
        comparing={source.kind === "compare"}
        several={props.columns.length > 1}
      />
      <Await asked={asked}>
        {(page) => {
          if (page.length > 0) return <CaseGrid {...props} {...{ page, setStart, jumpTo }} settled={asked.current} />;
          return props.filling ? <Loading /> : <NoCases {...props} page={page} />;
        }}
      </Await>
    </>
  );
}

interface GridProps extends ListProps {
  page: CasePage;
  settled: boolean;
  setStart(start: number): void;
  jumpTo?: number;
}

interface Cursor {
  index: number;
  /** Where its row is to be brought into sight. */
  moving?: "auto" | "center";
}

function CaseGrid(props: GridProps) {
  const { page, place, columns, filter, setFilter, selected, select, setStart, jumpTo } = props;
  const { memory } = useHost();
  const rows = useVirtualRows(page.length, 88);
  const [cursor, setCursor] = useState<Cursor>({ index: -1 });
  const itemAt = (index: number) => page.items[index - page.start];
  useEffect(() => setStart(Math.max(0, Math.floor((rows.indexes[0] ?? 0) / STEP) - 1) * STEP), [rows.indexes[0]]);

  const narrowing = JSON.stringify({ ...filter, collapsed: undefined });
  const started = useRef(false);
  useEffect(() => {
    const top = started.current ? 0 : ((memory.get(`top ${place}`) as number | undefined) ?? 0);
    if (top > 0 || rows.top > 0) rows.scrollTo(Math.min(top, page.length - 1), "start");
    if (started.current) setCursor({ index: -1 });
    started.current = true;
  }, [narrowing]);
  useEffect(() => memory.set(`top ${place}`, rows.top), [rows.top]);
  const moveTo = (index: number, moving: Cursor["moving"]) => {
    setCursor({ index, moving });
    rows.scrollTo(index, moving);
  };
  useEffect(() => {
    if (jumpTo !== undefined && jumpTo >= 0) moveTo(jumpTo, "center");
  }, [jumpTo]);

  // Rows have their true heights, and the open case can follow the cursor, only once the cursor's page is in.
  const under = itemAt(cursor.index);
  useEffect(() => {
    if (!cursor.moving || !under) return;
    rows.scrollTo(cursor.index, cursor.moving);
    if (selected && "key" in under) select(under.key);
    // A second key may have moved it on before this effect ran.
    setCursor((now) => (now === cursor ? { index: cursor.index } : now));
  }, [cursor, under]);

  const activate = (index: number) => {
    const item = itemAt(index);
    setCursor({ index });
    if (item && "key" in item) return select(item.key);
    const collapsed = new Set(filter.collapsed);
    if (item && !collapsed.delete(item.group)) collapsed.add(item.group);
    setFilter({ ...filter, collapsed: [...collapsed] });
  };
  const onKeyDown = (event: KeyboardEvent) => {
    const moves: Record<string, number> = { ArrowDown: 1, ArrowUp: -1, PageDown: 8, PageUp: -8, Home: -1e9, End: 1e9 };
    const move = moves[event.key];
    if (move !== undefined) {
      moveTo(Math.max(0, Math.min(page.length - 1, cursor.index + move)), "auto");
    } else if (event.key === "Enter" || event.key === " ") {
      activate(Math.max(0, cursor.index));
      if (event.key === "Enter" && under && "key" in under) props.onOpen();
    } else return;
    event.preventDefault();
  };
  const isSideBySide = columns.length > 1 && columns.length <= MOST_COLUMNS;
  const headings = isSideBySide ? columns : ["Reply", "Outcome"];
  return (
    <div
      class={isSideBySide ? "case-grid several" : "case-grid"}
      style={{ "--columns": headings.length, "--toolbar": `${rows.toolbar}px` }}
      role="grid"
      tabIndex={0}
      aria-label="Cases"
      aria-busy={!props.settled}
      aria-rowcount={page.length + 1}
      aria-activedescendant={rows.indexes.includes(cursor.index) ? `case-${cursor.index}` : undefined}
      onKeyDown={onKeyDown}
    >
      <div class="case-head" role="row" aria-rowindex={1}>
        {["Case", ...headings].map((heading) => (
          <div role="columnheader">{heading}</div>
        ))}
      </div>
      <div role="rowgroup" ref={rows.list} style={rows.padding}>
        {rows.indexes.map((index) => (
          <CaseRow
            key={index}
            {...{ index, columns, selected, activate }}
            item={itemAt(index)}
            measure={rows.measure}
            active={index === cursor.index}
            collapsed={filter.collapsed ?? []}
          />
        ))}
      </div>
    </div>
  );
}

function NoCases({ page, filter, setFilter }: ListProps & { page: CasePage }) {
  const narrowed = filter.text?.trim() || filter.subject || filter.tag || filter.slice;
  if (!narrowed && page.counts.all === 0) return <Empty icon="beaker" title="No case has a result yet" />;
  const allPass = !narrowed && filter.show === "failing";
  return (
    <Empty icon={allPass ? "passFilled" : "search"} title={allPass ? "No failures" : "No case matches"}>
      <Button label="Show All Cases" onClick={() => setFilter({ show: "all", grouped: filter.grouped })} />
    </Empty>
  );
}
