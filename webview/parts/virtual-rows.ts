import { elementScroll, observeElementOffset, observeElementRect, Virtualizer } from "@tanstack/virtual-core";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { SHORT_LIST } from "../../src/core/browse/case-pages.js";
import { useHost } from "../hosts/host.js";

/**
 * Draws only the rows in sight of a list that scrolls with the rest of its view. Rows keep their natural height:
 * give each `ref={measure}` and `data-index`, and give the list `ref={list}` and `style={padding}`.
 */
export function useVirtualRows(count: number, estimate: number) {
  const { editor } = useHost();
  const list = useRef<HTMLDivElement>(null);
  const [, redraw] = useState({});
  const [scrollMargin, setScrollMargin] = useState(0);
  const scroller = () => list.current?.closest<HTMLElement>(".scroll") ?? null;
  const [toolbar, setToolbar] = useState(0);
  const [headings, setHeadings] = useState(0);
  const options = {
    count,
    scrollMargin,
    scrollPaddingStart: toolbar + headings,
    overscan: count <= SHORT_LIST && !editor ? SHORT_LIST : 6,
    getScrollElement: scroller,
    estimateSize: () => estimate,
    initialOffset: () => scroller()?.scrollTop ?? 0,
    scrollToFn: elementScroll,
    observeElementRect,
    observeElementOffset,
    onChange: () => redraw({}),
  };
  const [virtualizer] = useState(() => new Virtualizer<HTMLElement, HTMLElement>(options));
  virtualizer.setOptions(options);
  useLayoutEffect(() => virtualizer._didMount(), [virtualizer]);
  useLayoutEffect(() => {
    virtualizer._willUpdate();
    const heightOf = (selector: string) => scroller()?.querySelector<HTMLElement>(selector)?.offsetHeight ?? 0;
    setToolbar(heightOf(".sticky"));
    setHeadings(heightOf(".case-head"));
    setScrollMargin(list.current?.offsetTop ?? 0);
  });
  const items = virtualizer.getVirtualItems();
  const above = (items[0]?.start ?? scrollMargin) - scrollMargin;
  const below = virtualizer.getTotalSize() - ((items.at(-1)?.end ?? scrollMargin) - scrollMargin);
  return {
    list,
    /** The height of the toolbar that sticks to the top of the view. */
    toolbar,
    indexes: items.map(({ index }) => index),
    /** The first row that is really in sight. */
    top: virtualizer.range?.startIndex ?? 0,
    padding: { paddingTop: `${above}px`, paddingBottom: `${below}px` },
    measure: virtualizer.measureElement,
    scrollTo: (index: number, align: "auto" | "start" | "center" = "auto") =>
      virtualizer.scrollToIndex(index, { align }),
  };
}
