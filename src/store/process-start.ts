import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";

/** When this process began, which sets it apart from any later one with its id. Starts no program. */
export function ownStart(platform = process.platform): number | undefined {
  return platform === "linux" ? fromProc(process.pid)?.start : performance.timeOrigin;
}

/** Whether the process that gave `start` as its `ownStart` still runs. Where the system will not say, it does. */
export function stillRuns(pid: number, start: number | undefined, platform = process.platform): boolean {
  try {
    process.kill(pid, 0);
  } catch (thrown) {
    if ((thrown as NodeJS.ErrnoException).code !== "EPERM") return false;
  }
  // Windows soon gives out an id again, so it may now be ours.
  const own = pid === process.pid ? { start: performance.timeOrigin, zombie: false } : undefined;
  const found = platform === "linux" ? fromProc(pid) : (own ?? fromProgram(pid, start, platform));
  if (found?.zombie) return false;
  if (!found || start === undefined) return true;
  // Node reads the clock a little after the system does, so elsewhere only a later start shows another process.
  return platform === "linux" ? found.start === start : !(found.start > start + CLOCK_SLACK_MS);
}

interface ProcessState {
  /** Clock ticks since boot on Linux, and milliseconds since 1970 elsewhere. Neither moves when the clock is set. */
  start: number;
  /** It has ended, and its parent has not collected it. */
  zombie: boolean;
}

const CLOCK_SLACK_MS = 1000;

function fromProc(pid: number): ProcessState | undefined {
  try {
    const line = readFileSync(`/proc/${pid}/stat`, "utf8");
    // The program's name comes first, in brackets, and may hold anything.
    const fields = line.slice(line.lastIndexOf(")") + 2).split(" ");
    return { start: Number(fields[19]), zombie: fields[0] === "Z" || fields[0] === "X" };
  } catch {
    return undefined;
  }
}

/** The editor asks at each change to a run's files, and PowerShell takes a good part of a second to start. */
const lastAnswers = new Map<string, { until: number; state: ProcessState | undefined }>();

function fromProgram(pid: number, start: number | undefined, platform: NodeJS.Platform): ProcessState | undefined {
  const key = `${pid} ${start}`;
  const last = lastAnswers.get(key);
  if (last && performance.now() < last.until) return last.state;
  let state: ProcessState | undefined;
  try {
    state = platform === "win32" ? fromPowerShell(pid) : fromPs(pid);
  } catch {
    state = undefined;
  }
  lastAnswers.set(key, { state, until: performance.now() + (platform === "win32" ? 60_000 : 2000) });
  return state;
}

function fromPs(pid: number): ProcessState {
  const said = outputOf("/bin/ps", ["-o", "state=", "-o", "lstart=", "-p", String(pid)]);
  return { start: Date.parse(`${said.replace(/^\S+/, "")} UTC`), zombie: said.startsWith("Z") };
}

/** `Get-Process` hides the start of another user's process, and a reused id often belongs to a service. */
function fromPowerShell(pid: number): ProcessState {
  const program = `${process.env.SystemRoot ?? "C:\\Windows"}\\System32\\WindowsPowerShell\\v1.0\\powershell.exe`;
  const command = `(Get-CimInstance Win32_Process -Filter 'ProcessId=${pid}').CreationDate.ToUniversalTime().ToString('o')`;
  return {
    start: Date.parse(outputOf(program, ["-NoProfile", "-NonInteractive", "-Command", command])),
    zombie: false,
  };
}

function outputOf(program: string, args: string[]): string {
  const env = { ...process.env, LC_ALL: "C", TZ: "UTC" };
  return execFileSync(program, args, {
    env,
    encoding: "utf8",
    stdio: "pipe",
    timeout: 10_000,
    windowsHide: true,
  }).trim();
}
