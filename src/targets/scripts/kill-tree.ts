import { type ChildProcess, execFile, spawn } from "node:child_process";
import type { Socket } from "node:net";
import { join } from "node:path";

export const WINDOWS = process.platform === "win32";

/** Kills a child and all that it started. Outside Windows it must lead a process group. */
export async function killTree(child: ChildProcess, pid: number): Promise<void> {
  if (!WINDOWS) return killId(-pid);
  // Policy may forbid any of these programs. Once the child has ended, its id may be another's.
  const isOver = () => child.exitCode !== null || child.signalCode !== null;
  if ((await outputOf("taskkill.exe", ["/pid", String(pid), "/t", "/f"])) !== undefined) return;
  let list: string | undefined;
  for (const [program, args] of LISTERS) if (!isOver()) list ||= await outputOf(program, args);
  const started = isOver() ? [] : descendantsOf(pid, list ?? "");
  child.kill("SIGKILL");
  for (const id of started) killId(id);
}

/**
 * `list` has a line for each process, oldest first: its parent's id and its own. Windows gives out ids again and
 * keeps that of a dead parent, so a process that is older than its parent is a stranger.
 */
export function descendantsOf(pid: number, list: string): number[] {
  const tree = new Set<number>();
  for (const [, parent, own] of list.matchAll(/^\s*(\d+)\s+(\d+)/gm)) {
    if (Number(own) === pid || tree.has(Number(parent))) tree.add(Number(own));
  }
  return [...tree].slice(1);
}

const LIST = "Get-CimInstance Win32_Process | Sort-Object CreationDate | Format-Table ParentProcessId, ProcessId";
const LISTERS: [string, string[]][] = [
  ["WindowsPowerShell/v1.0/powershell.exe", ["-NoProfile", "-NonInteractive", "-Command", LIST]],
  ["wbem/wmic.exe", ["process", "get", "ParentProcessId,ProcessId"]],
];

/** Of one of Windows's own programs, some of which write UTF-16. Nothing, if it fails. */
function outputOf(program: string, args: string[]): Promise<string | undefined> {
  const path = join(process.env.SystemRoot ?? "C:\\Windows", "System32", program);
  return new Promise<string | undefined>((resolve) => {
    execFile(path, args, { windowsHide: true, timeout: 5000 }, (failure, output) =>
      resolve(failure ? undefined : output.replaceAll("\0", "")),
    ).stdin?.end();
  }).catch(() => undefined);
}

function killId(id: number): void {
  try {
    process.kill(id, "SIGKILL");
  } catch {
    // Nothing was left of it.
  }
}

const groups = new Set<number>();
let reaper: ChildProcess | undefined;

/**
 * No handler of ours runs after `kill -9`, and a child in an endless loop cannot notice. So a small process is told
 * of every live process group, and kills them when its input closes. On Windows, Node's job object does the same.
 */
export function guardGroup(pid: number, isLive: boolean): void {
  if (WINDOWS) return;
  groups[isLive ? "add" : "delete"](pid);
  if (!reaper) {
    const script = 'while read -r line; do live=$line; done; for group in $live; do kill -9 "-$group"; done';
    reaper = spawn("/bin/sh", ["-c", script], { stdio: ["pipe", "ignore", "ignore"], detached: true, cwd: "/" });
    reaper.on("error", () => {}).unref();
    (reaper.stdin as Socket | null)?.on("error", () => {}).unref();
  }
  reaper.stdin?.write(`${[...groups].join(" ")}\n`);
}
