/**
 * Does the work at once when it has rested, and otherwise once more after the rest. Work that is slow rests longer,
 * so that a flood of events never takes most of the extension host's time.
 */
export function throttled(work: () => unknown, restMs: number): () => void {
  let busy = false;
  let wanted = false;
  const start = async () => {
    busy = true;
    // Events that come together count as one.
    await undefined;
    wanted = false;
    const began = performance.now();
    try {
      await work();
    } finally {
      const rest = Math.max(restMs, Math.min(3 * (performance.now() - began), LONGEST_REST_MS));
      setTimeout(() => {
        busy = false;
        if (wanted) void start();
      }, rest);
    }
  };
  return () => {
    wanted = true;
    if (!busy) void start();
  };
}

const LONGEST_REST_MS = 2000;

/** Does the work when the events have paused, as typing does. */
export function debounced(work: () => unknown, pauseMs: number): () => void {
  let timer: NodeJS.Timeout | undefined;
  return () => {
    clearTimeout(timer);
    timer = setTimeout(work, pauseMs);
  };
}

export const TYPING_PAUSE_MS = 200;
