import { randomUUID } from "node:crypto";
import { readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { hostname, uptime } from "node:os";
import { basename, dirname, join } from "node:path";
import { patientlySync } from "../core/busy-files.js";
import { fieldsOf, jsonIn } from "../core/loose-json.js";
import { ownStart, stillRuns } from "./process-start.js";

/**
 * Claims a run for this process, and returns the function that lets it go; nothing, if it is already being written.
 * Each claimant has a file of its own and then looks for others, so no two can both win, and the claim of a process
 * that was killed is void at once.
 */
export function lockRun(base: string): (() => void) | undefined {
  const mine = `${base}.${process.pid}-${randomUUID().slice(0, 8)}.lock`;
  const release = () => {
    held.delete(mine);
    patientlySync(() => rmSync(mine, { force: true }));
  };
  try {
    patientlySync(() => writeFileSync(mine, JSON.stringify({ host: hostname(), uptime: uptime(), start: ownStart() })));
  } catch (thrown) {
    release();
    throw thrown;
  }
  held.add(mine);
  for (const other of locksOf(base).filter((lock) => lock !== mine)) {
    if (isLive(other)) {
      release();
      return undefined;
    }
    patientlySync(() => rmSync(other, { force: true }));
  }
  return release;
}

export function isLocked(base: string): boolean {
  return locksOf(base).some(isLive);
}

const held = new Set<string>();
const LOCK_ENDING = /\.(\d+)-\w+\.lock$/;

function locksOf(base: string): string[] {
  return readdirSync(dirname(base))
    .filter((file) => LOCK_ENDING.test(file) && file.replace(LOCK_ENDING, "") === basename(base))
    .map((file) => join(dirname(base), file));
}

function isLive(lock: string): boolean {
  if (held.has(lock)) return true;
  const pid = Number(LOCK_ENDING.exec(lock)?.[1]);
  let owner: { host?: string; uptime?: number; start?: number } = {};
  try {
    owner = fieldsOf(jsonIn(readFileSync(lock, "utf8")));
  } catch (thrown) {
    if ((thrown as NodeJS.ErrnoException).code === "ENOENT") return false;
  }
  // The folder came from another machine, as from a CI cache, or this one has restarted: the pid means nothing.
  if ((owner.host && owner.host !== hostname()) || (owner.uptime ?? 0) > uptime()) return false;
  // Another thread or copy of EvalLens in this process would have written its start.
  if (pid === process.pid && owner.start === undefined) return false;
  return stillRuns(pid, owner.start);
}
