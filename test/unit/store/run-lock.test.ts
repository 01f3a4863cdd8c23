import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, readdirSync, renameSync, writeFileSync } from "node:fs";
import { hostname } from "node:os";
import { join } from "node:path";
import { describe, expect, it, onTestFinished } from "vitest";
import { ownStart, stillRuns } from "../../../src/store/process-start.js";
import { isLocked, lockRun } from "../../../src/store/run-lock.js";
import { isRunning } from "../../support/process-state.js";
import { tempFolder } from "../../support/temp-folder.js";

/** Starts a program that stays until the test ends, and gives the first thing that it prints. */
async function start(program: string, ...args: string[]) {
  const child = spawn(program, args);
  onTestFinished(() => void child.kill("SIGKILL"));
  const [printed] = await once(child.stdout, "data");
  return { pid: child.pid as number, printed: Number(String(printed)) };
}

const startNode = () =>
  start(process.execPath, "-e", "console.log(String(performance.timeOrigin)); process.stdin.resume()");

async function zombie(): Promise<number> {
  // The shell becomes a program that never collects its child.
  const { printed: pid } = await start("sh", "-c", "sleep 0.2 & echo $!; exec sleep 600");
  await expect.poll(() => isRunning(pid), { timeout: 20_000 }).toBe(false);
  expect(process.kill(pid, 0)).toBe(true);
  return pid;
}

describe("a run's lock", () => {
  it("is refused to a second claimant until the first lets go", () => {
    const base = join(tempFolder(), "run");
    const release = lockRun(base);
    expect([lockRun(base), isLocked(base)]).toEqual([undefined, true]);
    release?.();
    expect(lockRun(base)).toBeDefined();
  });

  it("holds for another thread of this process", () => {
    const base = join(tempFolder(), "run");
    writeFileSync(`${base}.${process.pid}-abc.lock`, JSON.stringify({ host: hostname(), start: ownStart() }));
    expect(lockRun(base)).toBeUndefined();
  });

  it.each(["", '{"uptime":0}'])("holds for a live process that has not told its start: %j", async (content) => {
    const base = join(tempFolder(), "run");
    writeFileSync(`${base}.${(await startNode()).pid}-abc.lock`, content);
    expect(lockRun(base)).toBeUndefined();
  });

  it.runIf(process.platform === "linux")("is void once its id belongs to another process", async () => {
    const root = tempFolder();
    const base = join(root, "run");
    lockRun(base);
    renameSync(join(root, String(readdirSync(root)[0])), `${base}.${(await startNode()).pid}-abc.lock`);
    expect([isLocked(base), lockRun(base)]).toEqual([false, expect.any(Function)]);
  });

  it.skipIf(process.platform === "win32")("is void when its process is a zombie", async () => {
    const base = join(tempFolder(), "run");
    writeFileSync(`${base}.${await zombie()}-abc.lock`, "{}");
    expect([isLocked(base), lockRun(base)]).toEqual([false, expect.any(Function)]);
  });
});

// Linux has a `ps` with the same options, so the way for macOS is tried there too.
describe.runIf(process.platform === "win32" || existsSync("/bin/ps"))("without /proc, a process", () => {
  const platform = process.platform === "win32" ? "win32" : "darwin";

  it("is told from an earlier one with its id", async () => {
    const { pid, printed: began } = await startNode();
    expect([stillRuns(pid, began, platform), stillRuns(pid, began - 60_000, platform)]).toEqual([true, false]);
  });

  it.skipIf(platform === "win32")("has ended when it is a zombie", async () => {
    expect(stillRuns(await zombie(), Date.now(), platform)).toBe(false);
  });

  it.skipIf(platform === "win32")("is taken to run when the system cannot be asked", async () => {
    expect(stillRuns((await startNode()).pid, 0, "win32")).toBe(true);
  });
});
