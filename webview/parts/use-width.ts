import { useLayoutEffect, useRef, useState } from "preact/hooks";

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
