const SLICE_MS = 20;

let sliceEnds = 0;

/**
 * For long loops that never wait on I/O: `if (outOfBreath()) await breathe()` keeps the editor and Ctrl+C responsive
 * without paying for a promise on every turn.
 */
export function outOfBreath(): boolean {
  return performance.now() >= sliceEnds;
}

export async function breathe(): Promise<void> {
  await new Promise((resolve) => setImmediate(resolve));
  sliceEnds = performance.now() + SLICE_MS;
}
