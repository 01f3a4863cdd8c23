/**
 * For long loops and bursts of work: `if (outOfBreath()) await breathe()` keeps the editor and Ctrl+C responsive
 * without paying for a promise on every turn.
 */
export function outOfBreath(): boolean {
  return performance.now() >= sliceEnds;
}

/** All who wait share one slice of time per turn of the event loop, first come, first served. */
export function breathe(): Promise<void> {
  return new Promise((resolve) => {
    waiting.push(resolve);
    wakeOneSoon();
  });
}

const SLICE_MS = 10;

const waiting: (() => void)[] = [];
let sliceEnds = 0;
let sliceComing = false;

function wakeOneSoon(): void {
  if (!sliceComing) {
    sliceComing = true;
    setImmediate(() => {
      sliceComing = false;
      sliceEnds = performance.now() + SLICE_MS;
    });
  }
  setImmediate(() => (outOfBreath() ? wakeOneSoon() : waiting.shift()?.()));
}
