import { setTimeout as sleep } from "node:timers/promises";

/**
 * Repeats an action on a file while it is refused as busy. On Windows and on shared drives, a virus scanner, an indexer
 * or any reader holds a file for a moment, and a rename, delete, open or append fails meanwhile.
 */
export function patientlySync<Value>(act: () => Value): Value {
  for (let tries = 0; ; tries++) {
    try {
      return act();
    } catch (thrown) {
      Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, pauseAfter(thrown, tries));
    }
  }
}

export async function patiently<Value>(act: () => Promise<Value>): Promise<Value> {
  for (let tries = 0; ; tries++) {
    try {
      return await act();
    } catch (thrown) {
      await sleep(pauseAfter(thrown, tries));
    }
  }
}

/** Throws what waiting will not mend. */
function pauseAfter(thrown: unknown, tries: number): number {
  if (tries >= TRIES || !["EPERM", "EBUSY", "EACCES"].includes(Object(thrown).code)) throw thrown;
  return Math.min(10 * 2 ** tries, 250);
}

/** Five seconds on Windows. Elsewhere one, since there the refusal is nearly always meant. */
const TRIES = process.platform === "win32" ? 24 : 8;
