import { type ChildProcess, spawn } from "node:child_process";
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { PROJECT } from "../support/paths.js";

export interface Usage {
  seconds: number;
  cpuSeconds: number;
  /** The sum of the peaks of the process and its Node children. */
  peakMb: number;
  stdout: string;
}

export interface ProcessOptions {
  cwd: string;
  env?: NodeJS.ProcessEnv;
  /** Exit codes that mean the work was done. */
  codes?: (number | null)[];
  onStart?(child: ChildProcess): void;
}

export async function measureProcess(node: string, args: string[], options: ProcessOptions): Promise<Usage> {
  const log = join(scratch(), "usage.jsonl");
  writeFileSync(log, "");
  const preload = `--require ${JSON.stringify(join(PROJECT, "test/bench/usage.cjs"))}`;
  const env = { PATH: process.env.PATH, HOME: options.cwd, NODE_OPTIONS: preload, BENCH_USAGE: log, ...options.env };
  const started = performance.now();
  const child = spawn(node, args, { cwd: options.cwd, env, stdio: ["ignore", "pipe", "pipe"] });
  options.onStart?.(child);
  const output = { stdout: "", stderr: "" };
  for (const stream of ["stdout", "stderr"] as const) {
    child[stream].on("data", (text) => {
      output[stream] = (output[stream] + text).slice(-1e6);
    });
  }
  const code = await new Promise<number | null>((resolve) => child.on("close", resolve));
  const seconds = (performance.now() - started) / 1000;
  if (!(options.codes ?? [0]).includes(code)) throw new Error(`${args.join(" ")} ended with ${code}: ${output.stderr}`);
  const usages: NodeJS.ResourceUsage[] = readFileSync(log, "utf8")
    .split("\n")
    .filter(Boolean)
    .map((line) => JSON.parse(line));
  const sum = (part: (usage: NodeJS.ResourceUsage) => number) =>
    usages.reduce((total, usage) => total + part(usage), 0);
  const cpuSeconds = sum((usage) => usage.userCPUTime + usage.systemCPUTime) / 1e6;
  return { seconds, cpuSeconds, peakMb: sum((usage) => usage.maxRSS * 1024) / 1e6, stdout: output.stdout };
}

/** Of several runs, the one with the middle value. */
export async function medianOf(
  runs: number,
  by: keyof Omit<Usage, "stdout">,
  run: () => Promise<Usage>,
): Promise<Usage> {
  const usages: Usage[] = [];
  while (usages.length < runs) usages.push(await run());
  return usages.sort((a, b) => a[by] - b[by])[Math.floor(runs / 2)] as Usage;
}

let root: string | undefined;

/** A new folder that is removed when the benchmark ends. */
export function scratch(): string {
  if (!root) {
    const made = mkdtempSync(join(tmpdir(), "evallens-bench-"));
    process.on("exit", () => rmSync(made, { recursive: true, force: true }));
    root = made;
  }
  return mkdtempSync(join(root, "x"));
}
