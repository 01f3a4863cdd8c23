import { join } from "node:path";
import { PROJECT } from "../support/paths.js";
import { writeFiles } from "../support/write-files.js";
import type { Bench } from "./figure.js";
import { measureProcess, scratch } from "./measure-process.js";

export interface PeerRow {
  question: string;
  expected: string | string[];
}

/** Runs promptfoo on a config and its cases, in a folder that is also its home and so keeps its cache. */
export function promptfoo(bench: Bench, config: object, tests: object[], flags: string[], cwd = scratch()) {
  writeFiles(cwd, {
    "cases.jsonl": jsonLines(tests),
    "promptfooconfig.json": { ...config, tests: "file://cases.jsonl" },
  });
  const env = { OPENAI_API_KEY: "benchmark", PROMPTFOO_DISABLE_TELEMETRY: "1", PROMPTFOO_DISABLE_UPDATE: "1" };
  const args = [bench.promptfoo ?? "", "eval", "--no-table", "--no-progress-bar", ...flags];
  // 100 is its exit code for a failed test.
  return measureProcess(bench.node, args, { cwd, env, codes: [0, 100] });
}

export const PYTHON_PEERS = ["Inspect", "lm-eval"] as const;

/** Runs `python-peers.py`, with the hub and its telemetry off. */
export function pythonPeer({ python = "" }: Bench, args: string[], rows: PeerRow[], cwd = scratch()) {
  writeFiles(cwd, { "rows.jsonl": jsonLines(rows) });
  const off = ["HF_HUB_OFFLINE", "HF_DATASETS_OFFLINE", "HF_HUB_DISABLE_TELEMETRY", "DO_NOT_TRACK"];
  const env = { OPENAI_API_KEY: "benchmark", ...Object.fromEntries(off.map((name) => [name, "1"])) };
  return measureProcess(python, [join(PROJECT, "test/bench/python-peers.py"), ...args], { cwd, env });
}

export function sdkLoop({ node }: Bench, rows: PeerRow[], url: string) {
  const cwd = scratch();
  writeFiles(cwd, { "rows.jsonl": jsonLines(rows) });
  return measureProcess(node, [join(PROJECT, "test/bench/sdk-loop.mjs"), "rows.jsonl", url, "64"], { cwd });
}

export const jsonLines = (rows: object[]) => rows.map((row) => JSON.stringify(row)).join("\n");
